import numpy as np
import pytest
from playing import TABLIC, Nth, margin_of, played_by_hand
from running import SAMPLES

import agents
import tablanette_env as te
from agents.stats.intervals import mean_interval

TOURNAMENT = SAMPLES / "format-1" / "tournament-with-outcomes.json"


def played(agent="counter", opponents="greedy", deals=10, **options):
    return agents.evaluate(agent, opponents, deals=deals, **options)


def by_deck(result, agent, opponent):
    frame = result.to_pandas()
    own = frame[(frame["agent"] == agent) & (frame["opponent"] == opponent)]
    return own.groupby("deck")["margin"].mean().to_numpy()


def test_a_difference_is_that_of_the_deals_deck_by_deck():
    deals = [
        [
            margin_of(played_by_hand(TABLIC, [Nth(place), Nth(2)], deck, side).scores, side)
            for deck, side in np.ndindex(8, 2)
        ]
        for place in (0, 1)
    ]
    first, second = np.reshape(deals, (2, 8, 2)).mean(axis=2)
    results = [played(f"playing:Nth,place={place}", Nth(2), 8) for place in (0, 1)]
    (row,) = (found := agents.difference(*results)).results
    assert (row.first, row.second) == (first.mean(), second.mean())
    assert row.difference == pytest.approx(np.mean(first - second))
    assert row.difference_ci == pytest.approx(mean_interval(first - second))
    assert "Nth,place=0 minus Nth,place=1, against Nth" in str(found)
    assert found.to_pandas()["difference_low"].tolist() == [row.difference_ci[0]]


def test_agents_that_never_differed_have_no_interval_and_the_table_says_why():
    found = agents.difference(played(), played("counter,name=twin"))
    assert (found.results[0].difference, found.results[0].difference_ci) == (0, None)
    assert "± 0.00" not in str(found)
    assert "too few decks differ" in str(found)
    assert "too few" not in str(agents.difference(played(), played("random")))


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        (Nth(0), Nth(1), "Nth"),
        ("counter,name=mine", "random,name=mine", "mine"),
        ("counter", "random,name=counter", "counter"),
    ],
)
def test_two_agents_of_one_name_are_told_apart(first, second, name):
    found = agents.difference(
        *(played(each, ["greedy", "no-sweep"], 2) for each in (first, second))
    )
    assert f"{name} (first) minus {name} (second), against greedy " in str(found)
    assert set(found.to_pandas()["other_agent"]) == {f"{name} (second)"}


def test_one_agent_under_two_sets_of_rules_keeps_its_name():
    results = [played("playing:Nth", deals=2, rules={"must_capture": v}) for v in (False, True)]
    assert "\nNth, against greedy " in str(agents.difference(*results))


def test_two_agents_are_paired_by_opponent_and_over_all_of_them():
    first, second = played("counter", ["greedy", "random"]), played("greedy", ["random", "greedy"])
    found = agents.difference(first, second)
    gaps = [by_deck(first, "counter", o) - by_deck(second, "greedy", o) for o in first.agents]
    assert [row.other_opponent for row in found.results] == ["greedy", "random"]
    assert [row.difference for row in found.results] == pytest.approx(np.mean(gaps[1:], axis=1))
    assert found.means[0].difference_ci == pytest.approx(mean_interval(np.mean(gaps[1:], axis=0)))
    assert agents.difference(first, second, opponent="random").results == found.results[1:]


def test_house_rules_may_differ_and_the_longer_result_can_be_cut(tmp_path):
    short, changed = played(), played(rules={"must_capture": True})
    played(deals=25).save(tmp_path / "long.json")
    found = agents.difference(changed, tmp_path / "long.json", deals=10)
    assert found == agents.difference(changed, short)
    gap = changed.results[0].margin - short.results[0].margin
    assert found.results[0].difference == pytest.approx(gap)


def test_entrants_of_a_tournament_are_paired_with_each_other_and_with_an_evaluation():
    stored = agents.Tournament.load(TOURNAMENT)
    (row,) = agents.difference(TOURNAMENT, agent=("counter", "greedy")).results
    gaps = by_deck(stored, "counter", "random") - by_deck(stored, "greedy", "random")
    assert (row.opponent, row.other_opponent) == ("random", "random")
    assert row.difference_ci == pytest.approx(mean_interval(gaps))
    (row,) = agents.difference(stored, played(deals=stored.deals)).results
    assert (row.agent, row.opponent, row.difference_ci) == ("counter", "greedy", None)
    both = agents.difference(stored, stored)
    assert (len(both.results), len(both.means)) == (3, 3)  # each pairing in one direction


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"seed": 1}, "decks of seed 0, and the other the test decks of seed 1"),
        ({"decks": "validation"}, "the other the validation decks"),
        ({"players": 4}, "dealt otherwise"),
        ({"game": "tablanette"}, "dealt otherwise"),
        ({"deals": 7}, "set deals to 7"),
        ({"agent": "random", "opponents": ["random", "counter"]}, "No pairings match"),
    ],
)
def test_results_that_cannot_be_paired_are_refused(other, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.difference(played(), played(**other))


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        (["run.json", "run-best.json"], {}, "stored without each deck's outcome"),
        (["arena", "arena"], {}, "stored without each deck's outcome"),
        (["comparison.json"], {}, "holds a tablanette-comparison"),
        ([TOURNAMENT], {}, "differs from itself by 0"),
        ([TOURNAMENT], {"agent": ["gready", "counter"]}, 'Did you mean "greedy"'),
        ([TOURNAMENT], {"agent": ["greedy", "counter"], "deals": 1000}, "deals must be"),
    ],
)
def test_files_and_names_that_do_not_serve_are_refused(sources, options, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.difference(*(SAMPLES / "format-1" / name for name in sources), **options)
