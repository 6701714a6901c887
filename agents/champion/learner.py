"""Trains the champion's networks, an update at a time. No result depends on the threads."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch

from tablanette_env import TablanetteError
from tablanette_env.engine.state import Array
from tablanette_env.engine.workspace import aligned_zeros, workspace
from tablanette_env.rules import blank_game
from tablanette_env.seeds import derive_seed

from ..learning.config import DEALS_AT_ONCE, Config
from ..learning.tensor_file import Tensors, under_prefix, with_prefix
from ..search.players import WEIGHTS
from .brain import DealScores
from .compiled.gradients import LOSSES, Tape, learn
from .compiled.mimicry import ask_search, new_teacher
from .compiled.network import POLICY_LAYERS
from .compiled.practice import Drill, blank_lessons, practise
from .compiled.state import BELIEF_SIZE, MIND
from .student import Student
from .weights import MIMIC, Packed

POOL_SIZE = 8  # snapshots, taken at even intervals through the run
_MIMIC_RATE = 1e-3
_MIMIC_REACH = 1.5  # `search` often picks a move that the policy rates well behind
_SCORES_KEPT = 10_000  # deals, roughly, over which their scores are averaged


class Frozen(NamedTuple):
    packed: Packed
    temperature: float
    believes: bool


class _Share(NamedTuple):
    gradient: Array
    losses: Array
    tally: Array


class Learner:
    """Use it inside `own_globals`. A step is one of its moves, and no game outlasts an update.

    Self-play comes first. For the rest of the run, only the mimic learns.
    """

    def __init__(self, config: Config, weights: Tensors, opponent: Frozen | None) -> None:
        torch.set_num_threads(1)  # or the optimiser's rounding would depend on their number
        self._config, self._opponent = config, opponent
        self._own = Student(config.widths, weights, weights)
        self._mimic: Student | None = None
        self._pool: list[Packed] = []
        self._rules = blank_game(config.full_rules).copy()
        self._scratch = threading.local()
        self._threads = ThreadPoolExecutor(config.thread_count)
        self.steps = self.deals = 0
        self._score_sums = np.array([1.0, 10.0, 100.0])  # fading: deals, points and squared leads

    def close(self) -> None:
        self._threads.shutdown()

    @property
    def counts(self) -> dict[str, int]:
        return {"steps": self.steps, "moves": self.steps, "deals": self.deals}

    @property
    def done(self) -> float:
        unit, amount = self._config.length
        return self.counts[unit] / amount

    @property
    def weights(self) -> Tensors:
        return self._own.weights | with_prefix(MIMIC, self._mimic.trained if self._mimic else {})

    @property
    def temperature(self) -> float:
        ends = self._config.practice.temperature, self._config.practice.final_temperature
        return float(np.interp(self.done, (0, 1 - self._config.practice.mimic_share), ends))

    @property
    def scores(self) -> DealScores:
        deals, points, squares = self._score_sums.tolist()
        return DealScores(mean=points / deals, spread=(squares / deals) ** 0.5)

    def update(self) -> dict[str, float]:
        """Play a round of deals and learn from it. Returns figures for the logs."""
        practice, turn = self._config.practice, 1 - self._config.practice.mimic_share
        if self.done < turn:
            self._mimic = None  # a run that was made longer goes back to self-play
            student, top_rate, done = self._own, practice.learning_rate, self.done / turn
            if practice.pool_share and len(self._pool) <= done * POOL_SIZE:
                self._pool.append(Packed(self._config.widths, student.weights))
        else:
            student = self._mimic = self._mimic or self._new_mimic()
            top_rate, done = _MIMIC_RATE, (self.done - turn) / practice.mimic_share
        numbers = range(self.deals // DEALS_AT_ONCE, (self.deals + practice.deals) // DEALS_AT_ONCE)
        each = map if self._config.thread_count == 1 else self._threads.map
        gradient, losses, tallies = np.zeros_like(student.packed.flat), np.zeros(len(LOSSES)), []
        for share in each(self._play_share, numbers):
            gradient += share.gradient
            losses += share.losses
            tallies.append(share.tally)
        if not np.isfinite(gradient).all():
            raise TablanetteError(
                f"The loss turned NaN by step {self.steps:,}. The last checkpoint is intact. Start "
                "a run with a lower practice.learning_rate."
            )
        rate = student.step(gradient / practice.deals, top_rate, done, practice.weight_decay)

        tally = np.concatenate(tallies)
        self.steps += int(tally["moves"].sum())
        self.deals += practice.deals
        self._score_sums *= math.exp(-practice.deals / _SCORES_KEPT)
        self._score_sums += practice.deals, tally["points"].sum(), tally["squared_lead"].sum()
        lessons = [int(tally[name].sum()) for name in ("pairs", "hands", "outcomes")]
        figures = {
            name: loss / n for name, loss, n in zip(LOSSES, losses, lessons, strict=True) if n
        }
        return figures | {
            "learning_rate": rate,
            "train_margin": tally["margin"].mean() / DEALS_AT_ONCE,
        }

    def _new_mimic(self) -> Student:
        return Student(self._config.widths, self._own.weights, POLICY_LAYERS)

    def _play_share(self, number: int) -> _Share:
        practice, packed, scratch = self._config.practice, self._own.packed, self._scratch
        if not hasattr(scratch, "lessons"):
            scratch.lessons, scratch.mind = blank_lessons(DEALS_AT_ONCE), np.zeros(1, MIND)
            scratch.errors = aligned_zeros(packed.unit_count, np.float32)
        rival = self._pool[number % len(self._pool)] if self._pool else packed
        frozen = self._opponent or Frozen(rival, self.temperature, practice.belief)
        drill = Drill(
            self.temperature,
            frozen.temperature,
            1.0 if self._opponent else practice.pool_share,
            _MIMIC_REACH if self._mimic else practice.reach,
            practice.least_chance,
            practice.critic_after or 0,
            practice.trace,
        )
        scratch.mind["believes"] = practice.belief, frozen.believes
        key = derive_seed(self._config.seed, f"training {number}")
        nets, lessons = (packed.net, frozen.packed.net), scratch.lessons
        task = nets, self._rules, key, DEALS_AT_ONCE, drill, lessons, scratch.mind, workspace()
        if self._mimic:
            ask_search(*task, new_teacher(WEIGHTS[self._config.game]))
        else:
            practise(*task)
        student = self._mimic or self._own
        gradient, losses = aligned_zeros(len(packed.flat), np.float32), np.zeros(len(LOSSES))
        tape = Tape(
            student.transposed, scratch.errors, gradient, losses, np.zeros(BELIEF_SIZE, np.float32)
        )
        learn(student.packed.net, lessons, self._config.full_rules.sides, tape, scratch.mind)
        return _Share(gradient, losses, lessons.tally.copy())

    def state(self) -> Tensors:
        """Everything that the rest of the run depends on."""
        state = {"counts": np.array([self.steps, self.deals, len(self._pool)])}
        state["score_sums"] = self._score_sums
        state |= self._own.state() | with_prefix(MIMIC, self._mimic.state() if self._mimic else {})
        for number, snapshot in enumerate(self._pool):
            state |= with_prefix(f"pool/{number}", snapshot.unpack(snapshot.flat))
        return state

    def restore(self, state: Tensors) -> None:
        self.steps, self.deals, snapshots = state["counts"].tolist()
        self._score_sums = state["score_sums"]
        self._own.restore(state)
        if mimic := under_prefix(MIMIC, state):
            self._mimic = self._new_mimic()
            self._mimic.restore(mimic)
        widths = self._config.widths
        self._pool = [Packed(widths, under_prefix(f"pool/{n}", state)) for n in range(snapshots)]
