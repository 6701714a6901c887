import itertools
import json
import re
from fractions import Fraction

import pytest
from playing import ALL_RULES, EVERY_TABLE, label, side_by_side
from running import SAMPLES

import tablanette_env as te
from tablanette_play.command import main
from tablanette_play.consequences import consequences
from tablanette_play.position import Position


@pytest.fixture
def advice(tmp_path):
    def advise(*arguments):
        main(["advise", *arguments, "--json", str(tmp_path / "advice.json")])
        return json.loads((tmp_path / "advice.json").read_bytes())

    return advise


STORED = ("advice.json", "advice-with-judge.json")
FIRST = ("--stock", "36", "--place", "1")


def risks(found):
    return {move["card"]: move["sweep_risk"] for move in found["moves"]}


def test_on_a_lone_eight_only_the_four_is_safe(advice, capsys):
    found = advice("--game", "tablanette", "--hand", "4H 5S 6D", "--table", "8C")
    four_of_48_among_three = 1 - Fraction(44 * 43 * 42, 48 * 47 * 46)
    assert risks(found) == {"4H": 0} | dict.fromkeys(("5S", "6D"), float(four_of_48_among_three))
    assert found["moves"][0]["card"] == "4H"
    assert [m["value"] for m in found["moves"]] == sorted(
        (m["value"] for m in found["moves"]), reverse=True
    )
    printed = capsys.readouterr().out
    assert "no card can score a tablanette here" in printed
    assert "a Q would score a tablanette of 26 (4 unseen: 23%)" in printed
    assert "The next player holds 3 cards" in printed
    assert "9 more cards than --seen names" in printed


def test_a_ten_that_is_nearly_accounted_for_is_safer_than_a_three(advice):
    found = risks(advice("--game", "tablanette", "--hand", "3C 10H 10S", "--seen", "10C", *FIRST))
    assert found["10H"] == pytest.approx(3 / 48)
    assert found["10H"] < found["3C"]


def test_cards_may_be_typed_as_people_do(advice):
    moment = "--opponent-cards", "1", "--stock", "36"
    plain = advice("--hand", "KC 10D", "--table", "AC 3C 10C", *moment)
    typed = advice("--hand", "\ufeffking, 10 ♦\ufe0f", "--table", " a;3 T ", *moment)
    assert typed["moves"] == plain["moves"]
    assert "The cards named without a suit are K♣ A♣ 3♣ 10♣." in typed["assumptions"]


def test_a_game_with_no_critic_is_judged_by_search_and_an_agent_gives_its_choice(advice):
    found = advice(
        "--game",
        "scopa",
        "--hand",
        "KS 5H",
        "--table",
        "KH 2D",
        "--agent",
        "greedy",
        "--stock",
        "24",
        "--place",
        "1",
    )
    assert (found["judge"], found["agent_move"]) == ("search", {"card": "KS", "captured": ["KH"]})


def test_the_file_keeps_every_field_of_format_1(advice):
    first, later = (json.loads((SAMPLES / "format-1" / name).read_bytes()) for name in STORED)
    stored = later | first
    found = advice("--game", "tablanette", "--hand", "4H 5S 6D", "--table", "8C")
    assert stored.keys() <= found.keys()
    assert stored["moves"][0].keys() <= found["moves"][0].keys()
    assert (found["version"], risks(found)) == (stored["version"], risks(stored))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--hand", "K K K", "--table", "K KS"], "5 cards of rank K"),
        (["--hand", "KS", "--seen", "ks 4H"], "K♠ is named twice, in --hand and --seen"),
        (["--hand", "as, as"], "twice, in --hand. Drop one. For an ace of any suit, type A."),
        (["--hand", ""], "must have 1 to 6"),
        (["--hand", "2 3 4 5 6 7 8"], "must have 1 to 6"),
        (["--hand", "KS 11H"], "is not a card"),
        (["--hand", "KS", "--opponent-cards", "4"], "--opponent-cards is 0 or 1, not 4"),
        (["--hand", "KS", "--place", "3"], "--place is 1 or 2, not 3"),
        (["--hand", "KS", "--stock", "5"], "--stock is 0 or 12 or 24 or 36"),
        (["--hand", "AC AD", "--seen", " ".join(te.PACK[2:])], "fits no moment"),
        (["--hand", "KS " * 1000], "over the limit"),
    ],
)
def test_an_impossible_position_is_refused(arguments, message, advice, capsys, tmp_path):
    with pytest.raises(SystemExit, match="2"):
        advice(*arguments)
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rules", EVERY_TABLE, ids=label)
def test_every_true_position_is_read_as_its_own_moment(rules):
    deal = te.Deal(rules, 3)
    while not deal.is_over:
        true = deal.view(deal.to_move)
        played = {move.card for move in deal.moves}
        bottom = None if true.bottom in {*played, *true.hand} else true.bottom
        named = true.hand, true.table, sum(true.piles, ()) or ["none"], [bottom or ""]
        flags = "--hand", "--table", "--seen", "--bottom"
        typed = dict(zip(flags, map(" ".join, named), strict=True))
        forgetful = typed | {"--seen": ""}
        told = Position(rules, forgetful, stock=true.stock_size, place=true.seat + 1)
        for position in Position(rules, typed), told:
            (moment,) = position.moments
            view = position.view(moment, 0)
            assert view.hand_sizes == true.hand_sizes[true.seat :] + true.hand_sizes[: true.seat]
            assert (view.to_move, view.dealer) == (0, true.dealer - true.seat)
            assert (view.stock_size, view.bottom) == (true.stock_size, bottom)
            assert view.legal_moves() == true.legal_moves()
        assert moment in Position(rules, forgetful).moments
        deal.play(deal.random_move(len(played)))


def test_a_deals_second_move_is_advised_on_as_that(advice):
    position = "--players", "4", "--hand", "AC 2C 3C 4C 5C 6C", "--table", "KH KS 5D 6H 2H"
    assumed = " ".join(advice(*position, "--seen", "none")["assumptions"])
    assert "The stock has 24 cards, and your place in each round is 2 of 4." in assumed
    assert "must have been captured" not in assumed


def test_it_asks_for_the_moment_where_the_best_move_depends_on_it(advice, capsys):
    """A jack is worth keeping, except at the deal's end."""
    position = ["--game", "tablanette", "--hand", "JS 5H", "--table", "9C KD"]
    early, late = (advice(*position, "--stock", stock, "--place", "2") for stock in ("36", "0"))
    assert early["moves"][0]["card"] != late["moves"][0]["card"]
    for given, missing in ([], ["--stock", "--place"]), (["--place", "2"], ["--stock"]):
        with pytest.raises(SystemExit, match="2"):
            advice(*position, *given)
        assert re.findall(r"(--\w+) \(", capsys.readouterr().err) == missing


def can_sweep(view, move, card):
    """By playing it out in the engine, with `card` in the next hand."""
    deal = view.sample_deal(0)
    deal.play(move)
    left, seats = sum(deal.hand_sizes), view.rules.players
    spare = ([each] for each in te.PACK if each != card and each not in deal.table)
    hands = [[]] * max(0, seats - left) + [[card], *itertools.islice(spare, min(left, seats) - 1)]
    if left > 2:  # a capture can still follow, so the trial must not end here
        hands = [[*hand, *next(spare)] for hand in [[card], *itertools.islice(spare, seats - 1)]]
    trial = te.Deal.from_position(view.rules, hands, deal.table)
    try:
        trial.play(te.Move(card, deal.table))
    except te.IllegalMoveError:
        return False
    if left == 2:
        trial.play(trial.legal_moves()[0])
    return any(trial.sweep_points)


@pytest.mark.parametrize(("rule", "risk"), [("last_capture", 0), ("last_card", 1), ("counts", 1)])
def test_a_sweep_by_the_second_last_card_counts_as_the_rules_say(rule, risk, advice):
    rest = [card for card in te.PACK if card not in ("5S", "9H", "3C", "8D")]
    position = ["--hand", "5S", "9H", "--table", "3C", "--opponent-cards", "1"]
    found = advice(
        *position, "--seen", *rest[:9], "--seen", *rest[9:], "--rule", f"last_tabla={rule}"
    )
    assert risks(found)["5S"] == risk


def test_what_is_said_of_several_sweepers(advice):
    found = advice(
        "--game",
        "tablanette",
        "--hand",
        "3 9 9 9 9 8",
        "--table",
        "A",
        "--place",
        "1",
        "--stock",
        "24",
    )
    (three,) = (move for move in found["moves"] if move["card"] == "3C")
    assert "a 4 or K would score a tablanette of 8 or 28" in three["reasons"][0]


@pytest.mark.parametrize("rules", ALL_RULES[::13], ids=str)
def test_the_risk_is_the_share_of_all_hands_that_can_sweep(rules):
    for deal, _ in itertools.islice(side_by_side(rules, 2), 36, 47):
        view = deal.view(deal.to_move)
        following = (view.seat + 1) % rules.players
        held = len(set(deal.hand(following)) - set(view.buried_jacks))
        hands = list(itertools.combinations(view.unseen, held))
        for move in view.legal_moves()[:4]:
            sweepers = {card for card in view.unseen if can_sweep(view, move, card)}
            share = sum(not sweepers.isdisjoint(hand) for hand in hands) / len(hands)
            assert consequences(view, move, view.unseen).sweep_risk == pytest.approx(share)
