import csv
import dataclasses
import html.parser
import json
import sys
import time

import cloudpickle
import numpy as np
import pytest
from marks import partly_slow
from playing import TABLES, Spy, label
from running import ONE_UPDATE, run, start, train_tiny

import agents
import tablanette_env as te
from agents.arena.standings import notes

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import a test module
ENTRANTS = ["counter", "greedy", "search,worlds=2,endgame=false"]


def figures(result):
    """All but the times."""
    return {
        (p.agent, p.opponent): dataclasses.replace(p, seconds_per_move=0) for p in result.results
    }


class Named(Spy):
    def __init__(self, name, version=None):
        super().__init__("greedy")
        self.name, self.version = name, version


@pytest.mark.slow
def test_results_do_not_depend_on_workers_order_or_storage(tmp_path):
    options = {"deals": 30, "matches": 4, "players": 4}
    one = agents.tournament(ENTRANTS, out=tmp_path / "one", jobs=1, **options)
    two = agents.tournament(ENTRANTS[::-1], out=tmp_path / "two", jobs=2, **options)
    again = agents.tournament(ENTRANTS[::-1], out=tmp_path / "one", **options)
    assert figures(one) == figures(two) == figures(again)
    assert (again.blocks_played, again.blocks_reused) == (0, one.blocks_played)
    assert [s.rating for s in one.ladder] == pytest.approx([s.rating for s in two.ladder])
    assert agents.Tournament.load(tmp_path / "one") == again

    alone = agents.evaluate("counter", "greedy", **options).results[0]
    paired = figures(one)["counter", "greedy"]
    for name in ("margin", "margin_ci", "deals_won", "sweeps", "matches_won"):
        assert getattr(paired, name) == pytest.approx(getattr(alone, name))


@pytest.mark.parametrize("rules", partly_slow(TABLES, quick=[4]), ids=label)
def test_the_breakdowns_are_those_of_the_records(tmp_path, rules):
    result = agents.tournament(
        ["counter", "random"], out=tmp_path, rules=rules, deals=12, records=True, jobs=1
    )
    records = list(agents.read_records(tmp_path / "records.jsonl"))
    assert len(records) == 12 * (6 if rules.sides == 3 else 2)
    assert rules.game == "tablic" or any(record.replay(0).buried_jacks for record in records)
    for pairing in result.results:
        own = [r for r in records if r.seats[: rules.sides].count(pairing.agent) == 1]
        rows = [breakdown(record, record.seats.index(pairing.agent)) for record in own]
        for name in ("margin", "card_points", "sweep_points", "by_batch", "sweeps", "sweeps_given"):
            expected = np.mean([row[name] for row in rows], axis=0)
            assert getattr(pairing, name) == pytest.approx(expected.tolist())
        by_seat = [[row["margin"] for row in rows if row["side"] == s] for s in range(rules.sides)]
        assert pairing.by_seat == pytest.approx(np.mean(by_seat, axis=1).tolist())
        parts = pairing.card_points + pairing.sweep_points + pairing.cards_bonus
        assert parts == pytest.approx(pairing.margin)
        assert (pairing.last_batch_loss is None) == (rules.players > 2)


def breakdown(record, side):
    def margin(values):
        return values[side] - np.mean(np.delete(values, side))

    players, deal = record.rules.players, record.replay()
    batch = players * len(record.replay(0).hand(0))
    stages = [record.replay(min(end, 48)) for end in range(0, 48 + batch - 1, batch)]
    running = [margin(np.add(stage.card_points, stage.sweep_points)) for stage in stages]
    return {
        "side": side,
        "margin": margin(deal.scores),
        "card_points": margin(deal.card_points),
        "sweep_points": margin(deal.sweep_points),
        "by_batch": np.diff(running),
        "sweeps": deal.sweeps[side],
        "sweeps_given": np.mean(np.delete(deal.sweeps, side)),
    }


@pytest.mark.slow
def test_points_lost_in_the_last_batch(tmp_path):
    result = agents.tournament(
        ["greedy,endgame=true", "greedy"], out=tmp_path, deals=10, records=True, jobs=1
    )
    gifts = []
    for record in agents.read_records(tmp_path / "records.jsonl"):
        secured = agents.solve(record.replay(36).view(0)).margin
        gifts.append(abs(record.scores[0] - record.scores[1] - secured))
    exact, greedy = result.results
    assert (exact.last_batch_loss, exact.solved_deals) == (0, 20)
    assert greedy.last_batch_loss == pytest.approx(np.mean(gifts))
    assert np.mean(gifts) > 1


@pytest.mark.slow
def test_only_what_is_vouched_for_is_reused(tmp_path):
    def played(*entrants, **options):
        options = {"deals": 2, "matches": 0, "jobs": 1, "players": 4} | options
        return agents.tournament(entrants, out=tmp_path / "arena", **options).blocks_played

    assert played("greedy", "random") == 1
    assert played("random", "counter", "Greedy") == 2  # the newcomer's games alone
    assert played("greedy", "random", seed=1) == played("greedy", "random", decks="validation") == 1
    assert played("greedy", "random", rules={"two_of_clubs": 2}) == 1
    assert [played("greedy", Named("a")) for _ in range(2)] == [1, 1]
    assert [played("greedy", Named("a", version)) for version in (1, 1, 2)] == [1, 0, 1]
    assert [played("greedy", f"ismcts,iterations={n}") for n in (2, 2, 3)] == [1, 0, 1]

    twins = [Named("a", 2), Named("a", 2)]
    twins[1].inner = agents.load("random")
    assert [played("greedy", twin) for twin in twins] == [0, 1]
    policies = [lambda observations, masks: masks, lambda observations, masks: masks.cumsum(axis=1)]
    for policy in policies:
        policy.version = 1
    assert [played("greedy", agents.from_policy(policies[n])) for n in (0, 0, 1)] == [1, 0, 1]

    model = train_tiny(tmp_path / "run", {"players": 4}, minutes=ONE_UPDATE)
    assert played("greedy", model) == 1
    assert played("greedy", model.folder / "model.safetensors") == 0
    agents.train(resume=model, progress=False)
    assert played("greedy", model) == 1

    for path in (tmp_path / "arena" / "blocks").rglob("*.safetensors"):
        path.write_bytes(path.read_bytes()[:-1])
    assert played("greedy", "random") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="a worker may hold files of a killed parent")
@pytest.mark.slow
def test_a_killed_tournament_resumes(tmp_path):
    arguments = ["--tournament", "most-cards", "greedy", "--deals", 400, "--players", 4, "--out"]
    process = start("evaluate.py", *arguments, tmp_path / "killed")
    deadline = time.monotonic() + 200
    while len(list(tmp_path.rglob("*.safetensors"))) < 2:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    process.kill()
    process.communicate()  # this returns only when the workers, which share its stderr, have gone
    status, out, _ = run("evaluate.py", *arguments, tmp_path / "killed", "--json", tmp_path / "a")
    resumed = agents.Tournament.load(tmp_path / "a")
    whole = agents.tournament(arguments[1:3], out=tmp_path / "whole", deals=400, players=4)
    assert (status, "report.html" in out) == (0, True)
    assert min(resumed.blocks_reused, resumed.blocks_played) >= 2
    assert figures(resumed) == figures(whole)


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.slow
def test_the_report_stands_alone_and_names_stay_text(tmp_path):
    names = ['<script>alert("č")</script>', '=1+1,"x"\n', "@SUM(A1)"]
    entrants = [Named(name, "<b>") for name in names]
    result = agents.tournament(entrants, out=tmp_path, deals=3, jobs=1)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "link", "img", "b"}
    assert not page.attributes & {"src", "href"}
    assert set(names) <= set(page.texts)
    assert {f"{pairing.margin:+.2f}" for pairing in result.results} <= set(page.texts)

    with (tmp_path / "pairings.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["agent"] for row in rows} == {names[0], "'" + names[1], "'" + names[2]}
    assert [float(row["margin"]) for row in rows] == [p.margin for p in result.results]
    assert [float(row["batch_4"]) for row in rows] == [p.by_batch[3] for p in result.results]
    assert list(json.loads((tmp_path / "results.json").read_bytes())["agents"]) == names


@pytest.mark.slow
def test_a_cycle_is_noted(tmp_path):
    class Hand(Spy):
        """Signals who it is by its first trail, and throws the deal to the one that beats it."""

        def __init__(self, number):
            super().__init__("greedy")
            self.number, self.name = number, ["rock", "paper", "scissors"][number]

        def choose(self, view):
            mine, theirs = view.moves[view.seat :: 2], view.moves[1 - view.seat :: 2]
            if len(mine) < 3:  # the signal: captures are allowed on that one turn alone
                return super().choose(view) if len(mine) == self.number else te.Move(view.hand[0])
            beats_me = theirs[(self.number + 1) % 3].captured
            return te.Move(view.hand[0]) if beats_me else super().choose(view)

    hands = [Hand(n) for n in range(3)]
    result = agents.tournament(hands, out=tmp_path, deals=25, matches=0, jobs=1)
    assert result.cycles == [("rock", "scissors", "paper")]
    assert "rock beats scissors beats paper beats rock" in " ".join(notes(result))


@pytest.mark.slow
def test_compare_answers_yes_no_or_undecided(tmp_path):
    yes = agents.compare("counter", "greedy", players=4, out=tmp_path / "arena", jobs=2)
    assert yes == agents.compare("counter", "greedy", players=4, jobs=1)
    assert (yes.verdict, yes.deals < 2000) == ("better", True)
    assert 0 < yes.margin_ci[0] < yes.mean_so_far < yes.margin_ci[1]
    assert "90% interval that allows for it: {:+.2f} to {:+.2f}".format(*yes.margin_ci) in str(yes)
    yes.save(tmp_path / "a.json")
    assert agents.Comparison.load(tmp_path / "a.json") == yes
    no = agents.compare("greedy", "counter", players=4, out=tmp_path / "arena")
    assert (no.verdict, no.mean_so_far < 0 < yes.mean_so_far) == ("not better", True)
    assert len(list((tmp_path / "arena" / "blocks").iterdir())) == 1
    limits = {"min_margin": 0.01, "max_deals": 110, "jobs": 1}
    close = agents.compare("greedy", Named("twin"), players=4, **limits)
    assert (close.verdict, close.deals) == ("undecided", 110)
    status, out, _ = run("evaluate.py", "--compare", "counter", "random", "--game", "tablanette")
    assert (status, out.startswith("Yes: counter is better than random.")) == (0, True)


@pytest.mark.slow
def test_a_policy_gets_the_history_that_it_asks_for_in_whole_batches(tmp_path):
    def policy(observations, masks):
        return masks * (1 + (np.arange(46) + observations["history"].sum(axis=(1, 2))[:, None]) % 7)

    agent = agents.from_policy(policy, history=True, name="reader")
    result = agents.tournament([agent, "greedy"], out=tmp_path, deals=30, matches=0, jobs=1)
    assert result.blocks_played == 1
    alone = agents.evaluate("greedy", agent, deals=30).results[
        0
    ]  # in the order that it played them
    assert figures(result)["greedy", "reader"].margin == pytest.approx(alone.margin)
