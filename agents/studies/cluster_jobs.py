"""Does a study's jobs on a cluster, where each thread does one as this machine would."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tablanette_env.envs.self_play import PLACEHOLDERS

from ..cluster.dispatch import SAVING_SECONDS, Dispatch
from ..cluster.needs import Needs, needs_of
from ..cluster.visits import StoppedError, Visit
from ..io.own_code import names_code
from .jobs import Job
from .plan import Plan
from .processes import do_jobs


def needs_of_study(plan: Plan) -> Needs:
    names = list(plan.testing.opponents)
    for config in (variant.config for variant in plan.variants):
        names += config.names_at(*config.agent_keys, "validation.opponent", "init")
        names += filter(names_code, config.names_at("method", *config.code_keys))
    needs = needs_of((name, name) for name in dict.fromkeys(names) if name not in PLACEHOLDERS)
    devices = frozenset(variant.config.device for variant in plan.variants) - {"cpu", "auto"}
    return needs._replace(devices=devices)


def do_jobs_on(
    dispatch: Dispatch, jobs: Sequence[tuple[Job, Path]], must_stop: Callable[[], bool]
) -> Iterator[tuple[Job, str | None]]:
    """As `do_jobs`."""
    waiting = list(reversed(jobs))
    while waiting or dispatch.is_busy:
        if must_stop():
            dispatch.stop()
            return
        if waiting and not dispatch.is_full:
            job, log = waiting.pop()
            dispatch.submit(job, _do_there, job, log.absolute())
        elif (ended := dispatch.poll()) is not None:
            yield ended


def _do_there(visit: Visit, must_stop: Callable[[], bool], job: Job, log: Path) -> str | None:
    ended = do_jobs([(job, log)], 1, must_stop, 1, visit.origin, SAVING_SECONDS)
    with contextlib.closing(ended):
        _, error = next(ended, (None, None))
    if error:
        visit.allow_for_shutdown()
    if must_stop():
        raise StoppedError
    return error
