import base64
import dataclasses
import sys
import zlib

import numpy as np
import pytest
from playing import TABLES, Nth, label, margin_of, played_by_hand

import agents
import tablanette_env as te
from agents.arena.outcomes import estimate
from agents.io.text import plus_minus, span
from agents.stats.intervals import mean_interval


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_each_deal_is_kept_as_it_was_played(rules):
    found = agents.evaluate(Nth(0), Nth(1), rules=rules, deals=6)
    line_up = [Nth(seat % rules.sides > 0) for seat in range(rules.players)]
    rows, leads = [], []
    for deck, side in np.ndindex(6, rules.sides):
        deal = played_by_hand(rules, line_up, deck, side)
        bonus = np.subtract(deal.scores, np.add(deal.card_points, deal.sweep_points))
        leads.append(margin_of(deal.scores, 0))
        rows.append(
            {
                "agent": "Nth",
                "opponent": "Nth (2)",
                "deck": deck,
                "seat": side,
                "margin": margin_of(deal.scores, side),
                "won": deal.scores[side] > max(np.delete(deal.scores, side)),
                "points": deal.scores[side],
                "opponent_points": np.mean(np.delete(deal.scores, side)),
                "sweeps": deal.sweeps[side],
                "opponent_sweeps": np.mean(np.delete(deal.sweeps, side)),
                "card_points": margin_of(deal.card_points, side),
                "sweep_points": margin_of(deal.sweep_points, side),
                "cards_bonus": margin_of(bonus, side),
            }
        )
    assert found.to_pandas().to_dict("records") == rows

    (result,) = found.results
    columns = {name: np.reshape([row[name] for row in rows], (6, -1)) for name in rows[0]}
    columns["leader_margin"] = np.reshape(leads, (6, -1))
    for name in ("leader_margin", "points", "opponent_points", "card_points"):
        assert getattr(result, name) == pytest.approx(columns[name].mean())
        assert np.allclose(getattr(result, f"{name}_ci"), mean_interval(columns[name].mean(1)))
    assert result.by_seat == pytest.approx(columns["margin"].mean(axis=0))
    assert np.allclose(result.by_seat_ci, [mean_interval(seat) for seat in columns["margin"].T])
    parts = result.card_points + result.sweep_points + result.cards_bonus
    assert parts == pytest.approx(result.margin)


def test_outcomes_come_back_from_a_file(tmp_path):
    result = agents.evaluate("counter", ["greedy", "random+greedy"], players=3, deals=30)
    result.save(tmp_path / "a.json")
    again = agents.Evaluation.load(tmp_path / "a.json")
    assert again.to_dict() == result.to_dict()
    assert again.to_pandas().equals(result.to_pandas())
    means = again.to_pandas().groupby("opponent", observed=True)["margin"].mean()
    assert dict(means) == pytest.approx({r.opponent: r.margin for r in result.results})


def test_one_deck_has_no_intervals():
    result = agents.evaluate("counter", "greedy", deals=1)
    assert result.results[0].by_seat_ci is result.results[0].leader_margin_ci is None
    assert "margin when dealing" in str(result)
    assert "too few decks differ" in str(result)


def test_a_part_that_never_differed_has_no_interval_and_the_others_keep_theirs(tmp_path):
    result = agents.evaluate(Nth(), Nth(), deals=8)
    assert result.results[0].margin_ci is None
    assert result.results[0].points_ci is not None
    assert "± 0.00" not in str(result)
    by_seat = estimate("by_seat", np.stack([np.arange(9), np.zeros(9)], axis=1)[:, None])
    assert by_seat["by_seat_ci"] == [mean_interval(np.arange(9)), None]
    changed = dataclasses.replace(
        result, results=[dataclasses.replace(result.results[0], **by_seat)]
    )
    changed.save(tmp_path / "a.json")
    assert agents.Evaluation.load(tmp_path / "a.json").to_dict() == changed.to_dict()


def test_a_narrow_interval_is_not_rounded_away():
    assert plus_minus(0.004, (0.001, 0.007)) == "+0.004 ± 0.003"
    assert span((-0.0002, 0.0006)) == "-0.0002 to +0.0006"
    assert plus_minus(2.0, (2.0, 2.0)) == "+2.00 ± 0.00"


@pytest.mark.parametrize(
    "change",
    [
        lambda data: {"data": data[:-8]},
        lambda data: {"data": "č" + data},
        lambda data: {"data": base64.b64encode(b"not deflated").decode()},
        lambda data: {"data": base64.b64encode(zlib.compress(bytes(10**6))).decode()},
        lambda data: {"deals": 4},
        lambda data: {"deals": -5},
        lambda data: {"deals": 10**15},
        lambda data: {"agent": "another"},
    ],
)
def test_damaged_outcomes_are_refused(change):
    result = agents.evaluate("counter", "greedy", deals=5)
    damaged = dataclasses.replace(result.outcomes[0], **change(result.outcomes[0].data))
    with pytest.raises(te.TablanetteError, match=r"damaged|missing"):
        dataclasses.replace(result, outcomes=[damaged]).to_pandas()


def test_without_pandas_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"\[pandas\]"):
        agents.evaluate("counter", "greedy", deals=1).to_pandas()
