import itertools

import numpy as np
import pytest
from playing import Nth

import agents
import tablanette_env as te
from agents.stats.intervals import mean_interval

BOTS = ["counter", "greedy", "random"]


def test_each_cell_is_that_team_against_the_opponent():
    found = agents.cross_play(BOTS, "greedy", deals=12, seed=3)
    margins = []
    for cell, team in zip(found.results, itertools.product(BOTS, repeat=2), strict=True):
        alone = agents.evaluate(team, "greedy", players=4, deals=12, seed=3)
        assert cell == alone.results[0]
        margins.append(alone.to_pandas().groupby("deck")["margin"].mean())
    same, mixed = np.mean(margins[::4], axis=0), np.delete(margins, [0, 4, 8], 0).mean(axis=0)
    assert (found.with_itself, found.with_others) == pytest.approx((same.mean(), mixed.mean()))
    assert found.gap_ci == pytest.approx(mean_interval(same - mixed))
    assert len(found.to_pandas()) == 9 * 12 * 2

    (row,) = agents.difference(found, agent=["counter+random", "random+counter"]).results
    assert row.difference_ci == pytest.approx(mean_interval(margins[2] - margins[6]))
    line = next(line for line in str(found).splitlines() if line.startswith("random"))
    assert line.split()[1] == f"{found.results[6].margin:+.2f}"


def test_one_agent_may_be_entered_twice():
    found = agents.cross_play(["greedy", "greedy"], deals=3)
    assert (found.partners, found.gap_ci) == (["greedy", "greedy (2)"], None)
    assert "too few decks differ" in str(found)


def test_an_opponent_is_not_named_as_a_partner_that_is_another_agent():
    found = agents.cross_play([Nth(0), Nth(1)], Nth(2), deals=1)
    assert (found.partners, found.results[0].opponent) == (["Nth", "Nth (2)"], "Nth (3)")
    assert agents.cross_play(BOTS[:2], "counter", deals=1).results[0].opponent == "counter"


@pytest.mark.parametrize(
    ("partners", "options", "message"),
    [
        (["greedy"], {}, "2 to 32 partners"),
        ("greedy", {}, "2 to 32 partners"),
        (["greedy", "greedy+random"], {}, "single agents"),
        (BOTS, {"rules": te.Rules.preset("tablic", 3)}, "table of four"),
    ],
)
def test_partners_that_do_not_fit_are_refused(partners, options, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.cross_play(partners, **options)


def test_an_opponent_with_a_cells_name_has_one_name_throughout():
    found = agents.cross_play(["greedy", "random"], "greedy+random", deals=2)
    assert {cell.opponent for cell in found.results} == {"greedy+random (2)"}
    assert found.results[1].agent == "greedy+random"
