"""Behaviour cloning: fit the policy to a teacher's actions, and the value to its returns."""

import collections
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pydantic
from pydantic import Field

from tablanette_env import Games, TablanetteError
from tablanette_env.envs.self_play import POOL, SELF
from tablanette_env.game.cards import card_numbers
from tablanette_env.jit.seeds import derive_seed
from tablanette_env.observations.sparse import join, observe
from tablanette_env.system.memory import require_memory

from ...arena.records import Record, read_records, records_file, shuffled_records
from ...io.deck_keys import deck_key
from ...io.files import user_path
from ...io.fingerprint import changed_since
from ...io.schema import Real
from ...io.tensor_file import Tensors, under_prefix, with_prefix
from ...nn.belief import belief_in
from ...search.endgame import WithEndgame
from ..config.algorithm_config import AlgorithmConfig, EnvConfig
from ..config.resolved_config import ResolvedConfig
from ..config.run_config import Unused, undealt_cards
from ..datasets.demonstrations import Demonstrations, Demonstrator
from ..datasets.regrets import UNKNOWN
from ..datasets.trajectories import Trajectories, expected_steps
from ..gradient_descent import DescentSettings, GradientDescent
from ..run_setup import require_new_validation_decks
from ..runs.run_folder import CheckpointHeader

if TYPE_CHECKING:
    from torch import Tensor

    from ...nn.batch import Batch


class CloneSettings(DescentSettings):
    deals: int = Field(4000, ge=1)  # in the data set
    endings: int = Field(0, ge=0, le=1000)  # times that the teacher replays each last batch
    deals_per_update: int = Field(128, ge=1, le=65_536)  # that join it, until it is whole
    steps_per_update: int = Field(16_384, ge=1, le=1 << 20)  # that are learned from
    temperature: Real = Field(0.0, ge=0, le=100)  # of a solver's soft labels; 0: its moves alone
    vf_coef: Real = Field(0.5, ge=0, le=1e6)
    player: str | None = None  # whose moves in `records` are learned; None: everybody's


class CloneConfig(AlgorithmConfig):
    agent_keys = ("teacher", "env.opponent")

    teacher: str | None = None  # "search", unless there are records
    records: str | None = None
    clone: CloneSettings = CloneSettings()

    @pydantic.model_validator(mode="before")
    @classmethod
    def _with_a_source(cls, data: dict[str, Any]) -> dict[str, Any]:
        if isinstance(records := data.get("records"), str):
            return data | {"records": str(user_path(records).resolve())}
        return data if data.get("teacher") is not None else data | {"teacher": "search"}

    @pydantic.model_validator(mode="after")
    def _can_be_demonstrated(self) -> Self:
        if self.teacher and self.records:
            raise ValueError(
                "teacher and records are both set. Keep one. To learn one player's moves from "
                "records, name it as clone.player."
            )
        if self.teacher and self.teacher.lower().endswith(".jsonl"):
            raise ValueError(f"teacher names an agent. For this file, set records={self.teacher}.")
        if self.clone.player and not self.records:
            raise ValueError("clone.player picks a player in records. Set records, or teacher.")
        for key in ("partner", "seat", "episode", "reward"):
            if getattr(self.env, key) != getattr(EnvConfig(), key):
                raise ValueError(f"method clone does not read env.{key}. Drop it.")
        if not isinstance(self.env.opponent, str):
            raise ValueError("method clone takes one env.opponent, not a list or a mix.")
        return self

    @property
    def endings(self) -> int:
        """Records have no teacher to play them, and undealt cards leave no open last batch."""
        return 0 if self.teacher is None or self.full_rules.undealt else self.clone.endings

    @property
    def opponents(self) -> list[str]:
        if self.teacher is None:
            return ["game records"]
        return [name for name in self.names_at(*self.agent_keys) if name != SELF]

    @property
    def data_files(self) -> list[Path]:
        return [] if self.records is None else [records_file(self.records)]

    def unused_settings(self) -> dict[str, Unused]:
        unused = super().unused_settings()
        if self.records is not None:
            keys = "env.opponent", "clone.endings", "clone.temperature"
            unused |= dict.fromkeys(keys, Unused("records have no teacher", ("records",)))
        elif self.players != 2:
            unused["clone.temperature"] = Unused(
                "the solver is for two players", ("players", "game")
            )
        elif self.full_rules.undealt:
            unused["clone.endings"] = undealt_cards("it replays")
            unused["clone.temperature"] = undealt_cards("the solver needs")
        return unused


class _Samples(NamedTuple):
    seen: "Batch"
    targets: "Tensor"  # (games, max_legal_actions): the chance of each legal action
    returns: "Tensor"  # scaled
    moved: "Tensor"


class Clone(GradientDescent):
    """A step is one of the teacher's actions, learned from once.

    The data set grows over the first updates, so that a run can be paused while the teacher plays.
    A checkpoint holds its decks and actions.
    """

    Config = CloneConfig
    config: CloneConfig
    settings: CloneSettings
    plays_in_env = True
    learns_a_response = False
    nan_advice = "Start a run with a lower clone.learning_rate."

    @classmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        config = run.config
        if config.teacher in (SELF, POOL) or config.env.opponent == POOL:
            raise TablanetteError(
                "teacher must name an agent, and env.opponent an agent or self, the teacher's self."
            )
        if config.teacher is not None:
            _demonstrator(run)
        deals = config.clone.deals
        rules = config.full_rules
        seen = observe(games := Games(rules, 64, seed=0), games.indices, config.env.options)
        every_seat = config.env.opponent == SELF or bool(config.records)
        steps = expected_steps(rules, deals, every_seat, config.endings)
        needed = steps * sum(part.nbytes for part in seen) // len(games)
        require_memory(
            needed, f"A data set of {deals:,} deals", "Lower clone.deals or clone.endings."
        )
        if is_new and config.records is not None:
            _check_records(config)
        super().check(run, is_new)

    def setup(self) -> None:
        config = self.config
        self.settings = self.config.clone
        self._played: list[Trajectories] = []
        self._samples: list[_Samples] = []
        self._teacher: Demonstrations | None = None
        self._records: Iterator[Trajectories] | None = None
        if config.teacher is not None:
            demonstrator = _demonstrator(self._run)
            jobs = config.thread_count
            self._teacher = Demonstrations(demonstrator, config.clone.deals, jobs)
        super().setup()

    def update(self) -> dict[str, float]:
        """Add some deals to the data set, and learn from its next steps."""
        from torch.nn.functional import cross_entropy, mse_loss

        if new := self._next_deals():
            self._add(Trajectories.join(new))
        samples = self._next_samples()

        def losses(steps: "Tensor") -> "tuple[Tensor, dict[str, Tensor]]":
            batch = samples.seen.pick(steps)
            targets = samples.targets[steps]
            logits, values = self.network(batch)
            metrics = {
                "policy_loss": cross_entropy(batch.by_place(logits), targets),
                "value_loss": mse_loss(values, samples.returns[steps]),
            }
            return metrics["policy_loss"] + self.settings.vf_coef * metrics["value_loss"], metrics

        metrics = self.fit(np.random.permutation(samples.seen.size), losses)
        self.steps += samples.seen.size
        self.moves += int(samples.moved.sum())
        self.deals = self.moves // self._game.deal_length
        return metrics

    def state(self) -> Tensors:
        played = Trajectories.join(self._played)._asdict() if self._played else {}
        return super().state() | with_prefix("played", played)

    def restore(self, header: CheckpointHeader, state: Tensors) -> None:
        super().restore(header, state)
        if played := under_prefix("played", state):
            size = self.settings.deals_per_update * (1 + self.config.endings)
            for part in Trajectories(**played).split(size):
                self._add(part)
            if self.config.records and not header.has_whole_fingerprint and not self._is_whole:
                self._require_first_records()

    def close(self) -> None:
        if self._teacher:
            self._teacher.close()

    @property
    def _held(self) -> int:
        """The deals in the data set so far."""
        return sum(len(part.decks) for part in self._played) // (1 + self.config.endings)

    @property
    def _is_whole(self) -> bool:
        has_a_short_part = self._held % self.settings.deals_per_update > 0  # which was the last
        return self._held >= self.settings.deals or has_a_short_part

    def _decks(self) -> list[bytes]:
        return [deck.tobytes() for part in self._played for deck in part.decks]

    def _new_records(self) -> Iterator[tuple[Record, list[bool]]]:
        held = collections.Counter(self._decks())
        for record, seats in _records(self.config):
            deck = card_numbers(record.deck).tobytes()
            held[deck] -= 1
            if held[deck] < 0:
                yield record, seats

    def _require_first_records(self) -> None:
        """For a checkpoint that has no hash of the file. It holds the file's first records."""
        first = itertools.islice(_records(self.config, in_order=True), self._held)
        if [card_numbers(record.deck).tobytes() for record, _ in first] != self._decks():
            raise changed_since(
                "this run", [f"the data in {self.config.records}"], "start a new run"
            )

    def _next_deals(self) -> list[Trajectories]:
        own = self.settings
        held = self._held
        if self._is_whole:
            self.close()
            return []
        if self._teacher:
            return list(self._teacher.blocks(held, own.deals_per_update))
        if self._records is None:
            records = itertools.islice(self._new_records(), own.deals - held)
            self._records = itertools.starmap(_trajectory, records)
        return list(itertools.islice(self._records, own.deals_per_update))

    def _add(self, played: Trajectories) -> None:
        """The data set stays in the machine's memory, which is larger than a GPU's."""
        import torch

        from ...nn.batch import Batch
        from ...nn.devices import CPU

        options = self.config.env.options._replace(belief=belief_in(self.weights()))
        seen = []
        labels = played.replay(
            self.config.full_rules,
            lambda games, _: seen.append(observe(games, games.indices, options)),
        )
        batch = Batch.of(self._game, join(seen), CPU)
        scale = np.float32(self.config.reward_scale)
        actions = torch.from_numpy(labels.actions)
        targets = batch.by_place((batch.actions == actions[batch.owners]).float()).clamp(min=0)
        regrets = torch.from_numpy(played.regrets[played.kept])
        if regrets.shape[1]:
            is_solved = (regrets != UNKNOWN).any(dim=1)
            logits = regrets / -(self.settings.temperature * float(scale))
            logits[regrets == UNKNOWN] = -np.inf
            targets[is_solved] = logits[is_solved].softmax(dim=1)
        rest = map(torch.from_numpy, (labels.returns / scale, labels.moved))
        games = played.deal(self.config.full_rules)
        self.learned_decks |= {deck_key(games.deal_with_hidden_cards(n)) for n in range(len(games))}
        self._played.append(played)
        self._samples.append(_Samples(batch, targets, *rest))

    def _next_samples(self) -> _Samples:
        """Each epoch has its own order, which follows from the seed and so needs no saving."""
        import torch

        from ...nn.batch import Batch

        ends = np.cumsum([0, *(part.seen.size for part in self._samples)])
        epoch, first = divmod(self.steps, int(ends[-1]))
        order = np.random.default_rng(derive_seed(self.config.seed, f"epoch {epoch}"))
        cycle = np.arange(first, first + min(self.settings.steps_per_update, ends[-1]))
        chosen = np.sort(order.permutation(ends[-1]).take(cycle, mode="wrap"))
        picked = []
        for part, start, end in zip(self._samples, ends, ends[1:], strict=False):
            rows = torch.from_numpy(chosen[(chosen >= start) & (chosen < end)] - start)
            picked.append((part.seen.pick(rows), *(each[rows] for each in part[1:])))
        batches, *labels = zip(*picked, strict=True)
        seen = Batch.join(batches)
        seen = seen.to(self.device)
        return _Samples(seen, *(torch.cat(each).to(self.device) for each in labels))


def _demonstrator(run: ResolvedConfig) -> Demonstrator:
    """Loading an agent refuses one that was trained for another game."""
    config = run.config
    opponent = None if config.env.opponent == SELF else run.agent(config.env.opponent)
    teacher = run.agent(config.teacher)
    rules = config.full_rules
    is_solvable = rules.players == 2 and not rules.undealt
    is_soft = config.clone.temperature > 0 and isinstance(teacher, WithEndgame) and is_solvable
    return Demonstrator(rules, teacher, opponent, config.seed, config.endings, is_soft)


def _trajectory(record: Record, seats: list[bool]) -> Trajectories:
    played = Trajectories.of_decks(record.rules, card_numbers(record.deck)[None])
    finished = Games.from_deals([record.replay()])
    played.write(played.deal(record.rules), finished, np.array([seats]))
    return played


def _check_records(config: CloneConfig) -> None:
    chosen = itertools.islice(_records(config), config.clone.deals)
    decks = frozenset(deck_key(record.replay(0)) for record, _ in chosen)
    if not decks:
        raise TablanetteError(
            f"{config.records} has no deal of {player}. Name a player as its seats do."
            if (player := config.clone.player)
            else f"{config.records} holds no records. A tournament writes them with --records."
        )
    require_new_validation_decks(config, decks, str(config.records))


def _records(config: CloneConfig, in_order: bool = False) -> Iterator[tuple[Record, list[bool]]]:
    """Those in which the player sits, each with its seats, in the run's own random order."""
    (file,) = config.data_files
    if not file.exists():
        raise TablanetteError(
            f"There are no records at {config.records}. A tournament writes them with --records."
        )
    seed = derive_seed(config.seed, "records")
    for record in read_records(file) if in_order else shuffled_records(file, seed):
        if record.rules != config.full_rules:
            raise TablanetteError(
                f"{config.records} has a deal of {record.rules}, and this run is of "
                f"{config.full_rules}. Set game, players and rules as in the records."
            )
        if any(seats := [config.clone.player in (None, name) for name in record.seats]):
            yield record, seats
