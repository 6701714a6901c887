import os
import sys
import textwrap
import time

import cloudpickle
import numpy as np
import pytest
from marks import partly_slow
from playing import Spy
from running import run, start

import agents
import tablanette_env as te

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import a test module
OPTIONS = {"deals": 30, "matches": 0, "players": 4}


def faulty(fault):
    class Faulty(Spy):
        """Fails when it holds the ten of diamonds in the second batch."""

        def choose(self, view):
            print("chatter on standard output")
            if "10D" in view.hand and not view.stock_size:
                return fault(view)
            return super().choose(view)

    return Faulty()


def divide_by_zero(view):
    return 1 / 0


def play_a_table_card(view):
    return te.Move(view.table[0] if view.table else view.piles[0][0])


def hang(view):
    return sum(range(10**15))  # in C, holding the GIL


def leave(view):
    sys.exit(3)


def die(view):
    os._exit(7)


@pytest.mark.parametrize(
    ("fault", "problem", "trace"),
    partly_slow(
        [
            (divide_by_zero, "raised ZeroDivisionError", "in divide_by_zero"),
            (play_a_table_card, "made an illegal move", "is illegal: seat"),
            (lambda view: None, "made an illegal move", "Expected a move"),
            (leave, "raised SystemExit", "in leave"),
            (hang, "overran the time limit of 2 s", "in hang"),
            (die, "ended its worker process, with status 7", ""),
        ],
        quick=[0],
    ),
)
def test_a_fault_stops_the_tournament_with_its_position(tmp_path, fault, problem, trace):
    entrants = ["counter", "greedy", faulty(fault)]
    with pytest.raises(agents.AgentError, match=f"Faulty {problem}") as caught:
        agents.tournament(entrants, out=tmp_path, jobs=1, time_limit=2, **OPTIONS)
    message, view = str(caught.value), caught.value.view
    assert trace in message
    assert "10D" in view.hand

    spy = Spy()
    exec(textwrap.dedent(message.partition("with your agent:\n\n")[2]), {"agent": spy})
    assert (spy.views[-1], spy.seeds) == (view, [caught.value.seed])
    assert [len(seen.moves) for seen in spy.views] == list(range(view.seat, len(view.moves) + 1, 4))


@pytest.mark.slow
def test_a_policys_fault_gets_a_position_too(tmp_path):
    def policy(observations, masks):
        assert not observations["hand"][:, 14].any()
        return np.zeros(masks.shape)

    with pytest.raises(agents.AgentError, match="raised AssertionError") as caught:
        agents.tournament(["greedy", agents.from_policy(policy)], out=tmp_path, **OPTIONS)
    assert "10D" in caught.value.view.hand


@pytest.mark.parametrize("fault", [lambda view: 1 / 0, lambda view: os._exit(1)])
@pytest.mark.slow
def test_keep_going_sets_the_pairings_apart(tmp_path, fault):
    entrants = ["counter", faulty(fault), "greedy"]
    result = agents.tournament(
        entrants, out=tmp_path / "a", keep_going=True, records=True, **OPTIONS
    )
    clean = agents.tournament(entrants[::2], out=tmp_path / "a", **OPTIONS)
    assert clean.blocks_played == 0
    assert [s.rating for s in result.ladder] == pytest.approx([0, clean.ladder[1].rating, None])
    for pairing in result.results:
        assert pairing.valid == ("Faulty" not in (pairing.agent, pairing.opponent))
        assert pairing.valid == (pairing.margin is not None)
        assert (pairing.forfeits > 0) == (pairing.agent == "Faulty")
    assert [failure.agent for failure in result.failures] == ["Faulty"]
    assert len(list(agents.read_records(tmp_path / "a" / "records.jsonl"))) == 60
    if "raised" in result.failures[0].problem:  # against each opponent, from one side of a deck
        records = agents.read_records(tmp_path / "a" / "records.jsonl")
        decks = [record.deck for record in records][::2]
        assert result.ladder[2].forfeits == 2 * sum("10D" in deck[28:] for deck in decks)


BOTS = """
import agents
class Late:
    version = 1
    def __init__(self): self.bot = agents.load("greedy")
    def reset(self, seed): self.bot.reset(seed)
    def choose(self, view):
        if any(view.totals): raise KeyError("no matches, please")
        return self.bot.choose(view)
"""


@pytest.mark.slow
def test_the_command_shows_the_bots_traceback_and_keeps_finished_blocks(tmp_path):
    (tmp_path / "late.py").write_text(BOTS, encoding="utf-8")
    arguments = ["--tournament", "late:Late", "greedy", "--deals", 30, "--jobs", 1]
    status, _, errors = run("evaluate.py", *arguments, cwd=tmp_path)
    assert status == 2
    assert 'late.py", line 8, in choose' in errors
    assert "KeyError: 'no matches, please'" in errors
    status, out, _ = run("evaluate.py", *arguments, "--keep-going", cwd=tmp_path)
    assert (status, "0 blocks played, 2 reused" in out) == (0, True)
    assert "invalid" in (tmp_path / "runs" / "arena" / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_fault_that_needs_a_whole_batch_is_not_forgiven(tmp_path):
    agent = agents.from_policy(lambda observations, masks: np.zeros((1, 46)))
    with pytest.raises(agents.AgentError, match="a logit for each game"):
        agents.tournament(["greedy", agent], out=tmp_path, **OPTIONS)


AWKWARD = """
import dataclasses, multiprocessing, pathlib, time
import numba, tablanette_env as te

@dataclasses.dataclass(slots=True)
class Slots:
    place: int
    version = 1
    def choose(self, view): return te.Move(view.hand[self.place])

class Parent:
    def choose(self, view):
        multiprocessing.Process(target=time.sleep, args=(1000,)).start()
        pathlib.Path("started").touch()
        time.sleep(1000)

class Compiling(Slots):
    def choose(self, view):
        if len(view.moves) == 0:
            with numba.core.compiler_lock.global_compiler_lock: time.sleep(1.5)
        return te.Move(view.hand[0])

class NoWeights:
    def __init__(self): open("weights.npy")
"""


@pytest.fixture
def awkward(tmp_path):
    (tmp_path / "awkward.py").write_text(AWKWARD, encoding="utf-8")

    def arguments(agent, *more):
        options = ["--deals", 1, "--matches", 0, "--players", 4, *more]
        return "evaluate.py", "--tournament", f"awkward:{agent}", "greedy", *options

    return arguments


@pytest.mark.slow
def test_options_are_part_of_a_versioned_agent(awkward, tmp_path):
    outputs = [run(*awkward(f"Slots,place={n}"), cwd=tmp_path)[1] for n in (0, 0, -1)]
    assert ["1 block played" in out for out in outputs] == [True, False, True]


@pytest.mark.slow
def test_compiling_does_not_count_against_the_time_limit(awkward, tmp_path):
    assert run(*awkward("Compiling,place=0", "--time-limit", 1), cwd=tmp_path)[0] == 0


@pytest.mark.slow
def test_a_failing_constructor_shows_its_traceback(awkward, tmp_path):
    status, _, errors = run(*awkward("NoWeights"), cwd=tmp_path)
    assert (status, "awkward.py" in errors, "weights.npy" in errors) == (2, True, True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups")
@pytest.mark.slow
def test_no_process_outlives_the_command(awkward, tmp_path):
    """Reading the command's output ends only when every process that shares it has gone."""
    status, _, errors = run(*awkward("Parent", "--time-limit", 1), cwd=tmp_path)
    assert (status, "overran" in errors) == (2, True)

    (tmp_path / "started").unlink()
    process = start(*awkward("Parent", "--time-limit", 900), cwd=tmp_path)
    while not (tmp_path / "started").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    process.communicate(timeout=60)
