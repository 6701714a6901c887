"""How a player speaks of each game. There is a module for each family of rules."""

from tablanette_env import Rules

from .scopa import SCOPA
from .tablic import TABLANETTE, TABLIC
from .words import Words
from .xeri import XERI

_WORDS = {
    "tablic": TABLIC,
    "tablanette": TABLANETTE,
    "xeri": XERI,
    "scopa": SCOPA,
    "scopone": SCOPA,
}


def words_for(rules: Rules) -> Words:
    return _WORDS[rules.game]
