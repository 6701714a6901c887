"""A sweep: one agent's margin at each value of its own parameter, or of a house rule."""

from __future__ import annotations

import contextlib
import dataclasses
import difflib
import inspect
import itertools
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tqdm import tqdm

import tablanette_env
from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.errors import shown, true_or_false, unknown
from tablanette_env.game.descriptions import describe
from tablanette_env.game.rules import HOUSE_RULES
from tablanette_env.game.short_games import FULL_GAME, SHORT_RULES
from tablanette_env.system.printing import printable

from ..arena.entrants import choose_rules, load_entrant
from ..arena.evaluation import DEFAULT_DEALS, afresh, evaluate, read_opponents
from ..arena.outcomes import deck_margins, tallies_of
from ..arena.results import Evaluation, labels_of
from ..io.numbers import without_numpy
from ..io.own_code import import_attribute
from ..io.results import StoredResult
from ..io.tables import as_frame
from ..io.text import STAR_NOTE, aligned, counted, interval_notes, plus_minus, starred
from ..players.identity import default_name
from ..players.loading import AgentLike, is_factory, load, trusted
from ..players.names import short_names
from ..players.specs import parse_spec
from ..stats.intervals import Interval, mean_interval

MAX_VALUES = 200

Value = bool | int | float | str | None


@dataclasses.dataclass(frozen=True)
class SweepPoint:
    value: Value
    opponent: str
    margin: float
    margin_ci: Interval | None
    difference: float  # from the margin at the first value, paired deck by deck
    difference_ci: Interval | None


@dataclasses.dataclass(frozen=True, repr=False)
class Sweep(StoredResult):
    """What `sweep` found. Printing it gives the table."""

    package_version: str
    agent: str
    parameter: str
    values: list[Value]
    points: list[SweepPoint]  # by opponent, and then by value
    evaluations: list[Evaluation]  # one for each value, which `difference` takes
    _kind = "sweep"

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each value and opponent."""
        return as_frame(self.points)

    def estimates(self) -> list[tuple[float, Interval | None]]:
        """Each margin and each difference, with its interval."""
        margins = [(point.margin, point.margin_ci) for point in self.points]
        return margins + [(point.difference, point.difference_ci) for point in self.points]

    def __repr__(self) -> str:
        first = self.evaluations[0]
        labels = labels_of(first.agents)
        decks = f"{first.decks} deck"
        column = (
            f" {self.parameter}" if self.parameter in ("opponent", "margin") else self.parameter
        )
        rows = [
            {
                "opponent": labels[point.opponent],
                column: spelled(point.value),
                "margin": plus_minus(point.margin, point.margin_ci),
                f"minus that at {spelled(self.values[0])} ": starred(
                    point.difference, point.difference_ci
                ),
            }
            for point in self.points
        ]
        heading = (
            f"{self.agent} in {table_of(self)}; {counted(first.results[0].deals, decks)} of seed "
            f"{first.seed} at every value"
        )
        notes = interval_notes(interval for _, interval in self.estimates())
        return printable("\n".join([heading, "", *aligned(rows), "", STAR_NOTE, *notes]))


def table_of(result: Sweep) -> Rules:
    """Without the house rule that is swept."""
    rules = result.evaluations[0].rules
    kept = {name: value for name, value in rules.house_rules.items() if name != result.parameter}
    with contextlib.suppress(TablanetteError):  # a small pack may be too short for the default
        return Rules.preset(rules.game, rules.players, **kept)
    return rules


def spelled(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def sweep(
    agent: AgentLike | Callable[..., Agent],
    parameter: str,
    values: Iterable[Value],
    opponents: AgentLike | Sequence[AgentLike] | None = None,
    *,
    game: str | None = None,
    players: int | None = None,
    rules: Rules | Mapping[str, Any] | None = None,
    deals: int = DEFAULT_DEALS,
    seed: int = 0,
    decks: str = "test",
    trust_code: bool = False,
    progress: bool = False,
) -> Sweep:
    """Evaluate `agent` at each value, on the same decks, by default against `counter`.

    `parameter` is a house rule, or else an option of the agent, which is then a description, or a
    class or function that takes it as a keyword. `trust_code` is as in `load`, and the rest as in
    `evaluate`.
    """
    values = _read_values(parameter, values)
    opponents = read_opponents(opponents, ["counter"])
    if true_or_false("trust_code", trust_code):
        opponents = list(map(trusted, opponents))
    others = [load_entrant(spec) for spec in opponents]
    is_rule = parameter in HOUSE_RULES and parameter != "target"  # which changes no deal's margin
    if parameter in SHORT_RULES:  # likely names for an agent's options too
        is_rule = _is_rule(parameter, agent, choose_rules([], game, players, rules))
    specs: list[Any] = [
        _made(agent, trust_code) if is_rule else _variant(agent, parameter, value, trust_code)
        for value in values
    ]
    variants = [load_entrant(spec) for spec in specs]
    chosen = choose_rules([variants[0], *others], game, players, rules)
    changes: list[Any] = [{parameter: value} if is_rule else {} for value in values]
    tables = [Rules.preset(chosen.game, chosen.players, **chosen.house_rules | c) for c in changes]

    evaluations = []
    bar = tqdm(tables, unit="value", leave=False, disable=None if progress else True)
    for spec, variant, table in zip(specs, variants, bar, strict=True):
        own = afresh(spec, variant)
        met = list(map(afresh, opponents, others))
        evaluations.append(evaluate(own, met, rules=table, deals=deals, seed=seed, decks=decks))

    points = []
    for place in range(len(others)):
        first = None
        for value, each in zip(values, evaluations, strict=True):
            r = each.results[place]
            margins = deck_margins(tallies_of(each.outcomes, each.rules, (r.agent, r.opponent)))
            first = margins if first is None else first
            change = float((margins - first).mean())
            change_ci = (0.0, 0.0) if margins is first else mean_interval(margins - first)
            points.append(SweepPoint(value, r.opponent, r.margin, r.margin_ci, change, change_ci))
    if is_rule:
        name = labels_of(evaluations[0].agents)[evaluations[0].results[0].agent]
    else:
        name = _family_name(agent, variants[0], evaluations[0])
    return Sweep(tablanette_env.__version__, name, parameter, values, points, evaluations)


def _family_name(agent: Any, variant: Agent, evaluation: Evaluation) -> str:
    """For the agent whose option is swept. Only one of its own description may share the name."""
    labels = labels_of(evaluation.agents)
    if isinstance(agent, str | os.PathLike):
        spec = os.fspath(agent)
        name = parse_spec(spec).given_name or short_names([spec, *labels])[spec]
        labels.pop(spec, None)
    else:
        name = getattr(agent, "__name__", None) or default_name(agent, variant)
    return f"{name} (swept)" if name in labels.values() else name


def _read_values(parameter: object, values: Any) -> list[Value]:
    if not isinstance(parameter, str) or not parameter.isidentifier() or parameter == "name":
        raise TablanetteError(f"{shown(parameter)} is neither a house rule nor an agent's option.")
    is_list = isinstance(values, Iterable) and not isinstance(values, str)
    listed = [without_numpy(v) for v in itertools.islice(values, MAX_VALUES + 1)] if is_list else []
    if not 2 <= len(listed) <= MAX_VALUES or not all(isinstance(v, Value) for v in listed):
        raise TablanetteError(
            f"A sweep needs a list of 2 to {MAX_VALUES} numbers, words or bools, not "
            f"{shown(values)}."
        )
    if len(set(map(spelled, listed))) < len(listed):
        raise TablanetteError(f"{shown(listed)} has a value twice. Keep one.")
    return listed


def _is_rule(parameter: str, agent: Any, table: Rules) -> bool:
    """In Tablić, a class or function that takes this keyword has it for its own."""
    if table.game == FULL_GAME:
        return not _takes(agent, parameter)
    return parameter in describe(table).house_rules


def _takes(agent: Any, parameter: str) -> bool:
    if isinstance(agent, str) and (spec := parse_spec(agent)).kind == "code":
        agent = import_attribute(spec.name)
    with contextlib.suppress(TypeError, ValueError):
        return is_factory(agent) and bool(inspect.signature(agent).bind_partial(**{parameter: 0}))
    return False


def _made(agent: Any, trust_code: bool) -> Any:
    if is_factory(agent):
        return agent()
    return trusted(agent) if trust_code else agent


def _variant(agent: Any, parameter: str, value: Value, trust_code: bool) -> Agent:
    if isinstance(agent, str | os.PathLike):
        if parameter in ("spec", "seed", "trust_code"):  # `load` would take it for its own
            raise TablanetteError(f"{parameter} is neither a house rule nor an agent's option.")
        made = _with_option(os.fspath(agent), parameter, value, trust_code)
    elif is_factory(agent):
        made = agent(**{parameter: value})
    else:
        raise TablanetteError(
            f"{shown(parameter)} is no house rule, and an agent that is already made has no "
            "options. Give its class, or a function that makes it."
        )
    return load(made, name=f"{parameter}={spelled(value)}")


def _with_option(spec: str, parameter: str, value: Value, trust_code: bool) -> Agent:
    if parameter in parse_spec(spec).options:
        raise TablanetteError(f"{shown(spec)} sets {parameter}, which is swept. Drop it there.")
    try:
        return load(spec, seed=0, trust_code=trust_code, **{parameter: value})
    except TablanetteError as error:
        rules = [name for name in HOUSE_RULES if name != "target"]
        is_slip = parameter not in rules and difflib.get_close_matches(parameter, rules, 1, 0.8)
        if repr(parameter) in str(error) and is_slip:
            raise TablanetteError(unknown("house rule", parameter, rules)) from error
        raise
