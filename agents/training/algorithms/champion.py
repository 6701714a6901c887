"""Trains a whole champion: policy iteration in compiled code, and then an opponent model.

Beside what `method: policy_iteration` learns, its model has all that the champion's search needs.
No result depends on the threads.
"""

import math
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

import tablanette_env
from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.descriptions import describe
from tablanette_env.envs.self_play import POOL, SELF
from tablanette_env.seeds import derive_seed

from ...io.schema import AnyCase, Real, Section
from ...io.tensor_file import Tensors, under_prefix, with_prefix
from ...nn.config import Widths
from ...players.champion.compiled.network import LAYER_NAMES, POLICY_LAYERS
from ...players.champion.model import ChampionHeader, ChampionModel, DealScores
from ...players.champion.players import ChampionNet
from ...players.champion.weights import OPPONENT_MODEL, Packed, initial_weights, network_layers
from ...players.identity import training_of
from ...players.loading import AgentLike, load
from ...players.search.players import WEIGHTS
from ...players.specs import resolve_agent
from ..algorithm import BaseAlgorithm
from ..compiled.opponent_model import collect_expert_samples, new_expert
from ..compiled.paired_rollouts import RolloutParams, collect_samples
from ..config import RunConfig
from ..policy_iteration.settings import DEALS_AT_ONCE
from ..policy_iteration.shards import Shard, Shards
from ..resolved_config import ResolvedConfig
from ..run_folder import CheckpointHeader, RunFolder

POOL_SIZE = 8  # snapshots, taken at even intervals through the run
_OPPONENT_MODEL_RATE = 1e-3
_OPPONENT_MODEL_REACH = 1.5  # `search` often picks a move that has a much lower Q-value
_SCORES_KEPT = 10_000  # deals, roughly, over which their scores are averaged
_DEALS_IN_A_ROW = 1024  # of the logs, whose metrics are then means over several steps


class PracticeConfig(Section):
    """Temperatures and `reach` are in points in Tablić, and in fours of points in Tablanette."""

    deals: int = Field(32, ge=DEALS_AT_ONCE, le=65_536, multiple_of=DEALS_AT_ONCE)  # an update
    learning_rate: Real = Field(3e-3, gt=0, le=1)
    weight_decay: Real = Field(0.02, ge=0, le=1)
    temperature: Real = Field(0.15, ge=0, le=100)
    final_temperature: Real = Field(0.08, ge=0, le=100)
    reach: Real = Field(0.5, gt=0, le=100)  # an alternative this far behind is tried 1/e as often
    least_chance: Real = Field(0.02, ge=0, le=1)  # of trying any alternative
    belief: bool = True
    critic_after: int | None = Field(3, ge=1, le=24)  # moves; None: no all-seeing critic
    trace: Real = Field(0.8, ge=0, le=1)  # the TD(lambda) of that critic
    pool_share: Real = Field(0.0, ge=0, le=1)  # of the deals, played against a snapshot
    opponent: str = SELF  # or a frozen network of a champion
    mimic_share: Real = Field(0.04, ge=0, lt=1)  # of the run: its end trains the opponent model


class ChampionConfig(RunConfig):
    agent_keys = ("practice.opponent",)

    device: Annotated[Literal["cpu"], AnyCase] = "cpu"
    widths: Widths = Widths()
    practice: PracticeConfig = PracticeConfig()


class _Opponent(NamedTuple):
    packed: Packed
    temperature: float
    believes: bool


class ChampionAlgorithm(BaseAlgorithm):
    """A step is one of the learner's moves, and no game outlasts an update."""

    Config = ChampionConfig
    config: ChampionConfig
    nan_advice = "Start a run with a lower practice.learning_rate."

    def __init__(self, run: ResolvedConfig, folder: RunFolder) -> None:
        import torch

        super().__init__(run, folder)
        torch.set_num_threads(1)  # or the optimiser's rounding would depend on their number
        config, self._opponent = self.config, _frozen_opponent(run)
        weights = initial_weights(config.widths, derive_seed(config.seed, "weights"))
        self._own = self._train_state(weights)
        self._opponent_model: Any = None
        self._pool: list[Packed] = []
        self._shards = Shards(config.full_rules, self._own.packed, config.thread_count)
        self._score_sums = np.array([1.0, 10.0, 100.0])  # moving: deals, points, squared leads

    @classmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        if not describe(run.config.full_rules).has_belief:
            raise TablanetteError(
                f"method champion cannot train {run.config.full_rules}. Use method "
                "policy_iteration, as in: python train.py strong."
            )
        if run.config.practice.opponent == POOL:
            raise TablanetteError("practice.opponent cannot be pool. Set practice.pool_share.")
        _frozen_opponent(run)

    @classmethod
    def settings_of_init(cls, init: str, rules: Rules) -> dict[str, Any]:
        init = resolve_agent("init", init, trusted=False)
        return {"init": init, "widths": _model_of(init, rules).header.widths.model_dump()}

    @classmethod
    def best_response_settings(cls, spec: AgentLike, agent: Agent, rules: Rules) -> dict[str, Any]:
        return {} if training_of(agent) is None else {"init": spec}  # and not the shipped weights

    def begin(self) -> dict[str, float]:
        if self.config.init is not None:
            model = _model_of(self._run.as_meant(self.config.init), self.config.full_rules)
            if model.packed.reads_playouts and self.config.full_rules.players == 2:
                warnings.warn(
                    f"{self.config.init} reads playouts and method champion has none, so this run "
                    "starts weaker than it. Method policy_iteration keeps them.",
                    stacklevel=1,
                )
            self._own = self._train_state(network_layers(model.weights))
        return {}

    def update(self) -> dict[str, float]:
        rows, end = [], (self.deals // _DEALS_IN_A_ROW + 1) * _DEALS_IN_A_ROW
        while self.deals < end and self.progress < 1:
            rows.append(self._gradient_step())
        rows = [row for row in rows if row.keys() == rows[-1].keys()]  # all of one phase
        return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}

    def weights(self) -> Tensors:
        opponent = self._opponent_model.trained if self._opponent_model else {}
        weights = self._own.weights | with_prefix(OPPONENT_MODEL, opponent)
        return {name: values.copy() for name, values in weights.items()}

    def agent(self, weights: Tensors) -> Agent:
        return ChampionNet(self._model(self.steps, weights))

    def save_model(self, path: Path, steps: int, weights: Tensors) -> None:
        self._model(steps, weights).save(path)

    def state(self) -> Tensors:
        state = {"counts": np.array([self.steps, self.deals, len(self._pool)])}
        state["score_sums"] = self._score_sums
        state |= self._own.state()
        state |= with_prefix(
            OPPONENT_MODEL, self._opponent_model.state() if self._opponent_model else {}
        )
        for number, snapshot in enumerate(self._pool):
            state |= with_prefix(f"pool/{number}", snapshot.unpack(snapshot.flat))
        return state

    def restore(self, header: CheckpointHeader, state: Tensors) -> None:
        self.steps, self.deals, snapshots = state["counts"].tolist()
        self.moves, self._score_sums = self.steps, state["score_sums"]
        self._own.restore(state)
        if saved := under_prefix(OPPONENT_MODEL, state):
            self._opponent_model = self._train_state(self._own.weights, POLICY_LAYERS)
            self._opponent_model.restore(saved)
        widths = self.config.widths
        self._pool = [Packed(widths, under_prefix(f"pool/{n}", state)) for n in range(snapshots)]

    def close(self) -> None:
        self._shards.close()

    @property
    def _temperature(self) -> float:
        practice = self.config.practice
        ends = practice.temperature, practice.final_temperature
        return float(np.interp(self.progress, (0, 1 - practice.mimic_share), ends))

    def _train_state(self, weights: Tensors, trained: Iterable[str] = LAYER_NAMES) -> Any:
        from ..train_state import TrainState

        return TrainState(self.config.widths, weights, trained)

    def _gradient_step(self) -> dict[str, float]:
        """Play a round of deals and learn from it."""
        practice, switch = self.config.practice, 1 - self.config.practice.mimic_share
        if self.progress < switch:
            self._opponent_model = None  # a run that was made longer goes back to self-play
            training, peak_rate, done = self._own, practice.learning_rate, self.progress / switch
            if practice.pool_share and len(self._pool) <= done * POOL_SIZE:
                self._pool.append(Packed(self.config.widths, training.weights))
        else:
            self._opponent_model = self._opponent_model or self._train_state(
                self._own.weights, POLICY_LAYERS
            )
            training, peak_rate = self._opponent_model, _OPPONENT_MODEL_RATE
            done = (self.progress - switch) / practice.mimic_share
        numbers = range(self.deals // DEALS_AT_ONCE, (self.deals + practice.deals) // DEALS_AT_ONCE)
        collect = self._collect_for_opponent_model if self._opponent_model else collect_samples
        shards = [self._shard(number) for number in numbers]
        gradient, losses, stats = self._shards.run(training.packed, shards, collect)
        if not np.isfinite(gradient).all():
            raise self.diverged()
        rate = training.step(gradient / practice.deals, peak_rate, done, practice.weight_decay)
        self.steps = self.moves = self.steps + int(stats["moves"].sum())
        self.deals += practice.deals
        self._score_sums *= math.exp(-practice.deals / _SCORES_KEPT)
        self._score_sums += practice.deals, stats["points"].sum(), stats["squared_lead"].sum()
        margin = stats["margin"].mean() / DEALS_AT_ONCE
        return losses | {"learning_rate": rate, "train_margin": margin}

    def _collect_for_opponent_model(self, *task: Any) -> None:
        collect_expert_samples(*task, new_expert(WEIGHTS[self.config.game]))  # type: ignore[call-arg]

    def _shard(self, number: int) -> Shard:
        practice, packed = self.config.practice, self._own.packed
        snapshot = self._pool[number % len(self._pool)] if self._pool else packed
        opponent = self._opponent or _Opponent(snapshot, self._temperature, practice.belief)
        params = RolloutParams(
            self._temperature,
            opponent.temperature,
            1.0 if self._opponent else practice.pool_share,
            _OPPONENT_MODEL_REACH if self._opponent_model else practice.reach,
            practice.least_chance,
            practice.critic_after or 0,
            practice.trace,
        )
        key = derive_seed(self.config.seed, f"training {number}")
        return Shard(key, params, (packed, opponent.packed), (practice.belief, opponent.believes))

    def _model(self, steps: int, weights: Tensors) -> ChampionModel:
        config, (deals, points, squares) = self.config, self._score_sums.tolist()
        header = ChampionHeader(
            package_version=tablanette_env.__version__,
            rules=config.full_rules,
            widths=config.widths,
            believes=config.practice.belief,
            has_critic=config.practice.critic_after is not None,
            temperature=self._temperature,
            scores=DealScores(mean=points / deals, spread=(squares / deals) ** 0.5),
            steps=steps,
            trained_against=self._run.trained_against,
        )
        return ChampionModel("The learner", header, weights)


def _model_of(init: str, rules: Rules) -> ChampionModel:
    return _require_network(load(init), f"init is {init}").model_for(rules)


def _frozen_opponent(run: ResolvedConfig) -> _Opponent | None:
    if (name := run.config.practice.opponent) == SELF:
        return None
    agent = _require_network(run.agent(name), f"practice.opponent is {name}")
    model = agent.model_for(run.config.full_rules)
    temperature = model.header.temperature if agent.options["sample"] else 0.0
    return _Opponent(model.packed, temperature, model.header.believes and agent.options["belief"])


def _require_network(agent: object, said: str) -> ChampionNet:
    if type(agent) is not ChampionNet:
        raise TablanetteError(
            f"{said}, but method champion needs champion-net there, or a champion's run, with no "
            "search and no solver. Method ppo trains against any agent."
        )
    return agent
