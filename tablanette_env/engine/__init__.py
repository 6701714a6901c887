"""The compiled engine: the only copy of the rules. Private; `tablanette_env` is its public face.

Compiled code here calls nothing outside this folder, so a fingerprint of the folder can tell
whether the compile cache is current.
"""
