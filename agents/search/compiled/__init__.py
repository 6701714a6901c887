"""The search players' compiled code. It calls only this folder and the engine.

Every kernel here starts from a view's record, in which the unseen cards lie in sorted order.
"""
