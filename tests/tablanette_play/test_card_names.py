import pytest

import tablanette_env as te
from tablanette_play.card_names import read_names, words_of


def read(game, text):
    names = read_names(words_of(text), te.Rules.preset(game))
    return " ".join(name.card or name.rank for name in names)


@pytest.mark.parametrize(
    ("game", "text", "cards"),
    [
        ("tablic", "7, D, K", "7 Q K"),
        ("tablic", "7; D + K and D", "7 Q K Q"),
        ("tablic", "D 7 DH D♠ D7", "Q 7 QH QS 7D"),
        ("tablic", "7 D, K C, 4 H", "7D KC 4H"),
        ("tablic", "AS D 1d", "AS Q AD"),
        ("tablic", "kec, žandar, zandar, Dama herc, kralj pik, as karo", "A J J QH KS AD"),
        ("tablic", "dvojka tref i desetka karo", "2C 10D"),
        ("tablic", "А к Ј♠ 7 Д", "A K JS 7 Q"),
        ("tablic", "кец, дама треф, Краљ, жандар", "A QC K J"),
        ("xeri", "Α κ♥ άσσος ΒΑΛΕΣ ντάμα κούπα και ρήγας, δέκα καρό", "A KH A J QH K 10D"),
        ("scopa", "7, C", "7 Q"),
        ("scopa", "8 9 10 8D 10♠ dieci", "J Q K JD KS K"),
        ("scopone", "asso di denari, fante di coppe, cavallo di spade e re bastoni", "AD JH QS KC"),
        ("scopa", "F, C, R, sette di quadri", "J Q K 7D"),
    ],
)
def test_cards_are_read_as_each_games_players_type_them(game, text, cards):
    assert read(game, text) == cards


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        ("tablic", "7 D K", '"7 D" could be one card or two. Type "7D"'),
        ("scopa", "7 C", '"7 C" could be one card or two. Type "7C"'),
        ("scopa", "7, D", "Type its value: 8 or 9"),
        ("scopa", "donna", "Type its value: 8 or 9"),
        ("tablic", "7, H", "is a suit, with no rank"),
        ("tablic", "7. ♦", "is a suit, with no rank"),
        ("tablic", "two kings", "is not a card"),
        ("tablic", "12", "is not a card"),
    ],
)
def test_an_ambiguous_card_is_refused_with_what_to_type(game, text, message):
    with pytest.raises(te.CardError, match=message):
        read(game, text)


@pytest.mark.parametrize("card", te.PACK)
def test_a_cards_own_name_is_that_card(card):
    assert read("tablic", f"{card} {card.suit}{card.rank}") == f"{card} {card}"
