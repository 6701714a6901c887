"""The compiled engine: the only copy of the rules. Private; `tablanette_env` is its public face.

Everything that Numba compiles lives in this folder, so that one fingerprint of the folder can
tell whether the compile cache is current.
"""
