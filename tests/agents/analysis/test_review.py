import collections

import numpy as np
import pytest
from playing import TABLIC, Nth, played_by_hand
from running import SAMPLES

import agents
import tablanette_env as te
from agents.arena.records import line_of
from agents.stats.intervals import loss_interval

QUICK = {"judge": "search", "samples": 16, "deals": 4}
DEALS = [(deck, side) for deck in range(4) for side in range(2)]
LAST = range(36, 48)  # the moves made before each of the last batch


@pytest.fixture(scope="module")
def review():
    return agents.review("playing:Nth", Nth(1), worst=3, **QUICK)


@pytest.fixture(scope="module")
def deals():
    return [played_by_hand(TABLIC, [Nth(0), Nth(1)], deck, side) for deck, side in DEALS]


def test_each_move_of_the_agent_is_described(review, deals):
    assert [(m.deck, m.seat, m.number) for m in review.moves] == [
        (deck, side, made + 1) for deck, side in DEALS for made in range(side, 48, 2)
    ]
    for move in review.moves:
        moves, table = deals[move.deal].moves, set(deals[move.deal].opening_table)
        sizes = [len(table)]
        for each in moves:
            table ^= set(each.captured or [each.card])
            sizes.append(len(table))
        assert (move.batch, move.table_size) == ((move.number + 11) // 12, sizes[move.number - 1])
        assert (move.kind == "capture") == bool(moves[move.number - 1].captured)
        if move.number < 46:  # a later sweep may be void
            assert move.gave_sweep == (sizes[move.number + 1] == 0)
    assert any(move.gave_sweep for move in review.moves)
    assert len({move.kind for move in review.moves}) == 3


def test_the_situations_of_each_group_add_up(review):
    by_deck = review.to_pandas().groupby("deck")["lost"].sum() / 2
    whole, groups = review.situations[0], collections.defaultdict(list)
    assert whole.lost_per_deal_ci == pytest.approx(loss_interval(by_deck, np.ones(4)))
    assert whole.moves_ci == (24, 24)
    assert all(each.moves_ci != (each.moves,) * 2 for each in review.situations[5:])
    for each in review.situations:
        groups[each.group].append((each.moves, each.lost_per_deal))
        assert each.lost_per_move * each.moves == pytest.approx(each.lost_per_deal)
    assert len(groups) == 5
    for rows in groups.values():
        assert np.sum(rows, axis=0) == pytest.approx([24, by_deck.mean()])


def test_losses_in_the_last_batch_are_the_solvers(review, deals, tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(line_of(deal, "ab") for deal in deals), "utf-8")
    for number, record in enumerate(agents.read_records(tmp_path / "a.jsonl")):
        secured = [(-1) ** n * agents.solve(record.replay(n).view(n % 2)).margin for n in LAST]
        changes = np.abs(np.diff([*secured, record.scores[0] - record.scores[1]]))
        own = [m for m in review.moves if m.deal == number and m.batch == 4]
        assert [move.lost for move in own] == [changes[move.number - 37] for move in own]


def test_the_worst_moves_replay(review, tmp_path):
    review.save_worst(tmp_path / "worst.jsonl")
    records = list(agents.read_records(tmp_path / "worst.jsonl"))
    assert records == [each.record for each in review.worst] != []
    assert [each.lost for each in review.worst] == sorted(e.lost for e in review.worst)[::-1]
    for each in review.worst:
        assert str(Nth().choose(each.view)) == each.played != each.best
        assert each.best in map(str, each.view.legal_moves())
        assert each.record.seats[each.seat] == "playing:Nth"
        assert each.played in str(review)
    with pytest.raises(te.TablanetteError, match=r"named \.jsonl"):
        review.save_worst(tmp_path / "results.json")


def test_records_give_the_review_of_the_same_deals(review, deals, tmp_path):
    names = ["playing:Nth", "other"]
    lines = [line_of(deal, names[:: 1 - 2 * (n % 2)]) for n, deal in enumerate(deals)]
    (tmp_path / "records.jsonl").write_text("".join(lines), encoding="utf-8")
    again = agents.review("Nth", records=tmp_path, worst=0, **QUICK | {"deals": 2})
    assert (again.decks, again.deals, again.opponents) == (2, 4, ["other"])
    assert again.moves == review.moves[: 4 * 24]


def test_random_loses_more_than_search_in_the_champions_eyes():
    random, search = (
        agents.review(agent, deals=1, samples=16, worst=0) for agent in ("random", "search")
    )
    assert random.judge == "champion"
    assert random.situations[0].lost_per_deal > search.situations[0].lost_per_deal + 8


def test_both_members_of_a_team_are_reviewed():
    found = agents.review("greedy+random", players=4, worst=0, **QUICK | {"deals": 1})
    assert collections.Counter(move.seat for move in found.moves) == dict.fromkeys(range(4), 12)


@pytest.mark.parametrize(
    ("arguments", "message"), [(["nobody"], "Its players are"), (["a", "b"], "Records say who")]
)
def test_a_name_that_records_do_not_have_is_refused(arguments, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.review(*arguments, records=SAMPLES / "format-1" / "arena")
