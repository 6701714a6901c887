"""The compiled engine: the only copy of the rules.

The modules here are what all games share, and each folder is one family of rules. Code outside
`tablanette_env` asks a game's description, or, if it is a compiled player, imports `api`.
"""

COMPILED_AS = "the game engine"
