"""What a tournament adds up: its outcomes, its Nash averages, and a run's forgetting."""

import csv
import dataclasses
import shutil

import pytest
from playing import Nth
from running import SAMPLES, train_tiny

import agents
import tablanette_env as te
from agents.arena.checkpoints import find_forgetting
from agents.arena.entrants import describe_agent, name_entrants
from agents.arena.pairings import Pairing
from agents.players.identity import identify
from agents.stats.intervals import mean_interval

OPTIONS = {"players": 4, "deals": 60, "matches": 0, "jobs": 1}
ENTRANTS = ["counter,name=champ", "greedy+random", "{greedy: 1, random: 2}", "random"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("arena")


@pytest.fixture(scope="module")
def result(folder):
    return agents.tournament(ENTRANTS, out=folder, **OPTIONS)


def test_teams_and_mixes_play_as_in_an_evaluation(result):
    frame, specs = result.to_pandas(), dict(zip(result.agents, ENTRANTS, strict=True))
    assert list(specs) == ["champ", "greedy+random", "{greedy: 0.333, random: 0.667}", "random"]
    assert len(frame) == 12 * 60 * 2
    for stored in result.outcomes:
        pair = stored.agent, stored.opponent
        alone = agents.evaluate(*map(specs.get, pair), players=4, deals=60)
        assert stored.data == alone.outcomes[0].data
        back = frame[(frame["agent"] == pair[1]) & (frame["opponent"] == pair[0])]
        margins = alone.to_pandas()["margin"].to_numpy().reshape(-1, 2)
        assert back["margin"].tolist() == (-margins[:, ::-1]).ravel().tolist()


def test_a_standing_has_the_deck_as_the_unit_of_its_intervals(result, folder):
    frame = result.to_pandas()
    with (folder / "ladder.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    for standing in result.ladder:
        own = frame[frame["agent"] == standing.name]
        by_deck = own.groupby("deck")["margin"].mean()
        dealing = own[own["seat"] == 1].groupby("deck")["margin"].mean()
        assert standing.margin_ci == pytest.approx(mean_interval(by_deck))
        assert standing.by_seat_ci[1] == pytest.approx(mean_interval(dealing))
        assert float(rows[standing.name]["seat_1_high"]) == standing.by_seat_ci[1][1]


def test_against_a_field_that_one_entrant_beats_the_nash_average_is_the_margin_over_it(result):
    over = {p.agent: p.margin for p in result.results if p.opponent == "champ"} | {"champ": 0}
    assert {s.name: s.nash_average for s in result.ladder} == pytest.approx(over)
    assert result.nash_mix == {"counter": 1}
    assert result.forgetting is None


@pytest.mark.slow
def test_an_entrant_that_is_there_twice_changes_no_nash_average(result, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "arena")
    twice = agents.tournament([*ENTRANTS, "counter", "random"], out=copy, **OPTIONS)
    before, after = ({s.name: s for s in each.ladder} for each in (result, twice))
    for name, first in [*zip(before, before, strict=True), ("random (2)", "random")]:
        assert after[name].nash_average == pytest.approx(before[first].nash_average)
        assert after[name].nash_average_ci == pytest.approx(before[first].nash_average_ci)
    assert after["champ"].nash_weight == after["counter"].nash_weight == 0.5
    assert twice.nash_mix == {"counter": 1}
    assert after["champ"].margin != before["champ"].margin


@pytest.mark.slow
def test_a_winner_that_is_an_object_stands_in_the_mix_under_its_own_row(tmp_path):
    result = agents.tournament([Nth(0), Nth(1)], out=tmp_path, deals=3, matches=0, jobs=1)
    if result.ladder[0].name == "Nth":
        result = agents.tournament([Nth(1), Nth(0)], out=tmp_path, deals=3, matches=0, jobs=1)
    assert result.nash_mix == {result.ladder[0].name: 1} == {"Nth (2)": 1}
    assert "nobody here beats: {Nth (2): 1.0}" in str(result)
    assert "too few decks differ" in str(result)


def called(name):
    own = Nth()
    own.name = name
    return own


def mix_if_the_last_wins(result, specs):
    loaded = list(map(agents.load, specs))
    names = name_entrants(specs, loaded, distinct=True)
    ladder = [dataclasses.replace(result.ladder[0], name=names[-1], nash_weight=1.0)]
    records = dict(zip(names, map(describe_agent, loaded), strict=True))
    return dataclasses.replace(result, agents=records, ladder=ladder).nash_mix


@pytest.mark.parametrize(
    ("specs", "expected"),
    [
        (["counter,name=greedy", "greedy"], {"greedy": 1}),
        (["greedy,name=a", "playing:Nth,place=1,name=a"], {"playing:Nth,place=1": 1}),
        (["playing:Nth", "playing:Nth"], {"playing:Nth": 1}),
        (["{greedy: 1, counter: 1}"], {"greedy": 0.5, "counter": 0.5}),
        (["{greedy: 1, 'playing:Nth': 3},name=a"], {"greedy": 0.25, "playing:Nth": 0.75}),
    ],
)
def test_the_mix_describes_the_entrant_that_won(result, specs, expected):
    assert mix_if_the_last_wins(result, specs) == expected


def test_the_mix_keeps_a_models_options_and_a_folders_number(result, tmp_path):
    first = str(shutil.copytree(SAMPLES / "format-1" / "run", tmp_path / "a"))
    second = tmp_path / "a (2)"
    second.mkdir()
    shutil.copy(SAMPLES / "format-2" / "scorer.safetensors", second / "model.safetensors")
    assert mix_if_the_last_wins(result, [first, str(second)]) == {str(second): 1}
    sampling = agents.load(first, sample=True, endgame=True)
    (description,) = mix_if_the_last_wins(result, [first, sampling])
    assert identify(agents.load(description)) == identify(sampling)


@pytest.mark.parametrize(
    "winner",
    [
        called("greedy"),
        agents.load(Nth(), name="greedy"),
        [(called("greedy"), 1), ("random", 1)],
    ],
)
def test_an_object_with_a_built_in_players_name_does_not_pass_for_it(result, winner):
    with pytest.raises(te.TablanetteError, match="an object called"):
        agents.load(mix_if_the_last_wins(result, [winner]))


@pytest.mark.slow
def test_a_run_against_a_bot_keeps_its_checkpoints_for_a_tournament(tmp_path, no_pictures):
    run = train_tiny(tmp_path / "run", {"pool.every": 256})
    kept = run.folder / "kept"
    assert sorted(path.stem for path in kept.iterdir()) == ["256", "512"]
    assert agents.load(kept / "512.safetensors").weights_sha256 == agents.load(run).weights_sha256

    result = agents.tournament([kept], out=tmp_path / "arena", deals=4, matches=0, jobs=1)
    assert list(result.agents) == [str(kept / f"{steps}.safetensors") for steps in (256, 512)]
    assert result.forgetting == []
    assert "kept/512" in str(result)
    assert "No checkpoint loses" in str(result)


def test_forgetting_is_a_loss_to_an_earlier_checkpoint_beyond_the_noise_of_all_pairs():
    def found(margin, later, earlier):
        """Every interval is ± 1. Among the run's six pairs, a loss needs 1.35."""
        margins = {(later, earlier): margin, (earlier, later): -margin}
        pairings = {}
        for a, b in ((a, b) for a in range(5) for b in range(5)):
            m = margins.get((a, b), 0)
            pairings[a, b] = Pairing(
                str(a), str(b), True, deals=1000, margin=m, margin_ci=(m - 1, m + 1)
            )
        return [(each.later, each.earlier) for each in find_forgetting([range(1, 5)], pairings)]

    assert found(-1.36, 4, 2) == [("4", "2")]
    assert found(-1.33, 4, 2) == found(5, 4, 2) == found(-5, 4, 0) == []


def test_a_folder_without_checkpoints_says_how_to_get_them(tmp_path):
    with pytest.raises(te.TablanetteError, match=r"has 0 checkpoints.*keep\.every"):
        agents.tournament([tmp_path / "pool"], out=tmp_path / "out")
