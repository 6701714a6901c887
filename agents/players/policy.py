"""Turns a function from observations to logits into an agent."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tablanette_env import Games, Rules, Turn
from tablanette_env.batch.agent import Agent, BatchAgent
from tablanette_env.batch.memories import Memories
from tablanette_env.errors import TablanetteError, shown, true_or_false
from tablanette_env.game.descriptions import describe
from tablanette_env.game.rules import read_rules
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import Belief, Observation, ObservationOptions, read_options

from ..nn.belief import belief_in
from ..nn.config import NetworkConfig
from ..search.distribution import (
    ActionPolicy,
    Distribution,
    HasDistribution,
    LegalLogits,
    of_actions,
    owners_of,
)
from .direct_policy import DirectPolicy
from .recurrent import RecurrentPolicy

Policy: TypeAlias = Callable[[Observation, Array], Any]

_LIMIT = 1e30  # infinite logits are brought within this, so a masked action is always the worst
_MOST_SEATS = 4


class NoValueHeadError(TablanetteError):
    """From `values`."""


class PolicyAgent(BatchAgent, HasDistribution):
    name = ""
    made_for: Rules | None = None  # the table that it plays at unless another is named
    _options: ObservationOptions | None = None

    def __init__(self, policy: Policy, previews: bool, sample: bool, seed: int | None) -> None:
        if not callable(policy):
            raise TablanetteError(f"Expected fn(observations, masks), not {shown(policy)}.")
        self.policy = policy
        self.previews = true_or_false("previews", previews)
        self.sample = true_or_false("sample", sample)
        self._memories = Memories(1, _MOST_SEATS)  # of the match in which it is asked to `choose`
        super().__init__(seed)

    @property
    def observation_options(self) -> ObservationOptions:
        """A policy says in its `options` if it needs more than previews."""
        options = self._options or getattr(self.policy, "options", None)
        return options if isinstance(options, ObservationOptions) else super().observation_options

    def check_rules(self, rules: Rules) -> None:
        if check := getattr(self.policy, "check_rules", None):
            check(rules)

    def act(self, observations: Observation, masks: Array, uniforms: Array) -> Array:
        return self._pick(self.policy(observations, masks.copy()), masks, uniforms)

    def act_in(self, games: Games, where: Array, uniforms: Array) -> Array:
        if isinstance(self.policy, DirectPolicy):
            return self._pick(*self.policy.in_games(games, where), uniforms)
        return super().act_in(games, where, uniforms)

    @property
    def memory_size(self) -> int:
        return self.policy.memory_size if isinstance(self.policy, DirectPolicy) else 0

    @property
    def remembers_match(self) -> bool:
        """Whether its play depends on the earlier deals of a match."""
        return isinstance(self.policy, DirectPolicy) and self.policy.remembers_match

    def act_from(self, memories: Memories, games: Games, where: Array, uniforms: Array) -> Array:
        if isinstance(self.policy, RecurrentPolicy):
            return self._pick(*self.policy.in_games(games, where, memories), uniforms)
        return self.act_in(games, where, uniforms)

    def _act_in_turn(self, rules: Rules, turn: Turn, uniforms: Array) -> Array:
        if not self.memory_size:
            return super()._act_in_turn(rules, turn, uniforms)
        games = Games.from_state(rules, turn.state)
        self._memories.lose_track(games)  # views may come in any order
        return self.act_from(self._memories, games, games.indices, uniforms)

    def distribution(self, games: Games, sampling: bool, beam: float) -> Distribution:
        return of_actions(self.legal_logits, games, sampling or self.sample, beam)

    def action_policy(self) -> ActionPolicy | None:
        return self.legal_logits

    def legal_logits(self, games: Games) -> LegalLogits:
        """For the seats to move."""
        if isinstance(self.policy, DirectPolicy):
            legal = self.policy.legal_logits(games)
            return legal._replace(logits=_bounded(legal.logits))
        observations, masks = games.observe_with(self.observation_options)
        logits = _by_action(self.policy(observations, masks.copy()), masks)
        rows, actions = np.divmod(np.flatnonzero(masks), masks.shape[1])
        starts = rows.searchsorted(np.arange(len(games) + 1))
        return LegalLogits(starts, actions, _bounded(logits[rows, actions]))

    def belief_at(self, rules: Rules) -> Belief | None:
        """For `Games.observe`."""
        return self.observation_options.belief

    def action_probabilities(self, games: Games) -> Array:
        """(games, actions): its softmax over the legal actions, for the seats to move."""
        weights = np.exp(self._logits_behind_best(games))
        probabilities: Array = weights / weights.sum(axis=1, keepdims=True)
        return probabilities

    def values(self, games: Games) -> Array:
        """(games,): the return that its value head expects from here on, for the seats to move."""
        self.check_rules(read_turns(games).rules)
        values_in = getattr(self.policy, "values_in", None)
        if (values := values_in and values_in(games)) is None:
            raise NoValueHeadError(f"{self!r} has no value head.")
        return np.asarray(values, np.float64)

    def _logits_behind_best(self, games: Games) -> Array:
        """(games, actions), with -inf for those that are illegal."""
        self.check_rules(read_turns(games).rules)
        starts, actions, legal = self.legal_logits(games)
        logits = np.full((len(games), len(games.rules.actions)), -np.inf)
        logits[owners_of(starts), actions] = legal
        return logits - logits.max(axis=1, keepdims=True)

    def _pick(self, output: Any, masks: Array, uniforms: Array) -> Array:
        logits = self._legal_logits(output, masks)
        if self.sample:
            weights = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
            logits = weights > uniforms[:, None] * weights[:, -1:]
        actions: Array = logits.argmax(axis=1)
        return actions

    def _legal_logits(self, output: Any, masks: Array) -> Array:
        logits = np.full(masks.shape, -np.inf)
        logits[masks] = _bounded(_by_action(output, masks)[masks])
        return logits

    def __repr__(self) -> str:
        name = self.name or getattr(self.policy, "__name__", type(self.policy).__name__)
        return f"<Policy {name}>"


def read_games(games: object) -> Games:
    if not isinstance(games, Games):
        raise TablanetteError(f"Expected a batch of games, as te.Games makes, not {shown(games)}.")
    return games


def read_turns(games: object) -> Games:
    """A batch with a seat to move in every game."""
    batch = read_games(games)
    if len(idle := np.flatnonzero(batch.to_move < 0)):
        raise TablanetteError(
            f"Nobody is to move in game {idle[0]}. Deal its batch, or leave it out with "
            "games.fork(games.to_move >= 0)."
        )
    return batch


def from_policy(
    fn: Policy,
    *,
    name: str | None = None,
    previews: bool = True,
    lookahead: bool = False,
    history: bool = False,
    flat: bool = False,
    sample: bool = False,
    seed: int | None = None,
    rules: Rules | None = None,
) -> Agent:
    """An agent that plays by `fn(observations, masks) -> logits`, for many games at once.

    `observations` is a dict of NumPy arrays with a row for each game, and `masks` is (games,
    actions) bool. The logits, an array or a tensor of that shape, need not be masked. The agent
    takes the most probable legal action, or with `sample` draws one. Reports show it as `name`, and
    the observation's options are the environments'.

    `fn` may also be a torch module that the trainer would take: a `RowNetwork`, or one from tensors
    of observations and masks to logits and values. It plays with whatever weights it has by then.
    Give it the `rules` that it was made for, unless they are Tablić's or Tablanette's usual ones.
    """
    options = read_options(previews, lookahead, history, flat)
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise TablanetteError(f'name must be one line of text, such as "dmc", not {shown(name)}.')
    if "torch" in sys.modules and isinstance(fn, sys.modules["torch"].nn.Module):
        fn, options = _from_module(fn, options, read_rules(rules or Rules.preset()))
    agent = PolicyAgent(fn, options.previews, sample, seed)
    agent.made_for = None if rules is None else read_rules(rules)
    if not options.is_plain:
        agent._options = options
    if name is not None:
        agent.name = name
    return agent


def _from_module(
    module: Any, options: ObservationOptions, rules: Rules
) -> tuple[Policy, ObservationOptions]:
    from ..nn.building import materialized
    from ..nn.dense import ArrayPolicy, DensePolicy, device_of
    from ..nn.networks import Network
    from ..nn.own import OwnNetwork, RecurrentNetwork
    from ..nn.reference import reference_games, require_no_memory, require_stateless
    from .module_policy import ModulePolicy

    if isinstance(module, RecurrentNetwork):
        own = OwnNetwork(module, NetworkConfig(), options, describe(rules))
        module = materialized(own.to(device_of(module)))
    if isinstance(module, Network) and module.memory_size:
        require_stateless(module)
        recurrent = RecurrentPolicy(module)
        return recurrent, recurrent.options

    games = reference_games(rules)
    policy: Policy = ArrayPolicy(module)
    try:
        takes_arrays = not isinstance(policy(*games.observe_with(options)), tuple)
    except Exception:
        takes_arrays = False
    if not takes_arrays:
        policy = dense = DensePolicy(module, options, describe(rules))
        belief = belief_in(module.weights()) if isinstance(module, Network) else None
        options = dense.dense.options._replace(belief=belief)
        if isinstance(network := dense.dense.module, Network):
            policy = ModulePolicy(module, network, belief)

    def scores_in(where: Array) -> Array:
        observations, masks = games.observe_with(options, where)
        return _as_array(policy(observations, masks.copy()))[masks]

    try:
        scores_in(np.arange(len(games)))
    except Exception:  # it will fail in play too, where the error has a position
        return policy, options
    require_no_memory(type(module).__name__, scores_in)
    return policy, options


def _by_action(output: Any, masks: Array) -> Array:
    logits = _as_array(output)
    if logits.shape != masks.shape or logits.dtype.kind not in "biuf":
        raise TablanetteError(
            f"The policy must return a logit for each game and action, shape {masks.shape}, "
            f"not shape {logits.shape} of {logits.dtype}."
        )
    return logits


def _bounded(legal_logits: Array) -> Array:
    if np.isnan(legal_logits).any():
        raise TablanetteError("The policy returned NaN for a legal action. Check its weights.")
    return legal_logits.astype(np.float64).clip(-_LIMIT, _LIMIT)


def _as_array(output: Any) -> Array:
    return np.asarray(output.detach().cpu().double() if hasattr(output, "detach") else output)
