"""Has an arena's jobs played in worker processes, and says whose fault a worker's death was."""

import functools

from tablanette_env import TablanetteError

from ..cluster.sessions import MustStop, Session, StoppedError
from ..processes.children import Origin
from ..processes.pool import Death, Pool
from .blocks import ArenaConfig
from .watchdog import read_fault
from .worker import Job, JobResult, set_up_worker


def open_pool(config: ArenaConfig, size: int, origin: Origin | None = None) -> Pool[Job]:
    return Pool(functools.partial(set_up_worker, config), size, origin=origin)


def result_of(config: ArenaConfig, answer: JobResult | Death) -> JobResult:
    if not isinstance(answer, Death):
        return answer
    if (fault := read_fault(config, answer)) is None:
        raise TablanetteError(
            f"A worker ended with status {answer.status} through no entrant's fault, perhaps for "
            "lack of memory. Finished blocks are kept: run the command again, or with fewer --jobs."
        )
    return JobResult({}, [fault], worker_died=True)


def play_on_cluster(
    session: Session, must_stop: MustStop, config: ArenaConfig, job: Job
) -> JobResult:
    """Runs in a thread of a Dask worker, which has a local pool of one."""
    with session.borrow(lambda: open_pool(config, 1, session.origin)) as pool:
        _, answer = next(pool.run([job], must_stop), (None, None))
        if isinstance(answer, Death) and not answer.overran:
            session.wait_for_shutdown()
        if answer is None or must_stop():
            raise StoppedError
        return result_of(config, answer)
