"""What players call ranks and suits, in English, Serbian, Greek and Italian."""

import unicodedata

_RANK_NAMES = {
    "A": "a 1 ace as kec ас кец άσος άσσος asos assos asso",
    "2": "2 two dva dvojka два двојка δύο δυάρι due",
    "3": "3 three tri trojka три тројка τρία τριάρι tre",
    "4": "4 four četiri četvorka четири четворка τέσσερα τεσσάρι quattro",
    "5": "5 five pet petica пет петица πέντε πεντάρι cinque",
    "6": "6 six šest šestica шест шестица έξι εξάρι sei",
    "7": "7 seven sedam sedmica седам седмица επτά εφτά επτάρι εφτάρι sette",
    "8": "8 eight osam osmica осам осмица οκτώ οχτώ οκτάρι οχτάρι otto",
    "9": "9 nine devet devetka девет деветка εννέα εννιά εννιάρι nove",
    "10": "10 t ten deset desetka десет десетка δέκα δεκάρι dieci",
    "J": "j jack ž žandar žaca pub ж жандар жаца пуб βαλές φάντης vales fantis f fante",
    "Q": "q queen dama kraljica д дама краљица ντάμα ntama regina cavallo",
    "K": "k king kralj pop краљ поп ρήγας παπάς rigas papas r re",
}
# Coins, cups, swords and batons stand for diamonds, hearts, spades and clubs.
_SUIT_NAMES = {
    "C": "c ♣ ♧ club clubs tref detelina треф детелина σπαθί σπαθιά spathi fiori bastoni",
    "D": "d ♦ ♢ diamond diamonds coins karo kocka каро коцка καρό quadri denari ori",
    "H": "h ♥ ♡ heart hearts herc srce херц срце κούπα κούπες koupa cuori coppe",
    "S": "s ♠ ♤ spade spades pik list пик лист μπαστούνι μπαστούνια πίκα bastouni picche",
}
_LOOKALIKES = str.maketrans("АКЈΑΚ", "AKJAK", "\ufeff\u200b")


def folded(text: str) -> str:
    """In capitals, with no accents, and with Latin's A, K and J for Cyrillic's and Greek's."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if unicodedata.category(c) != "Mn")
    return "".join(letters).upper().translate(_LOOKALIKES)


def _meanings(names: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in names.items() for word in folded(words).split()}


RANKS = _meanings(_RANK_NAMES)
SUITS = _meanings(_SUIT_NAMES)
ANDS = set(folded("and i и και e").split())
FILLERS = set(folded("the play of di none empty -").split())
