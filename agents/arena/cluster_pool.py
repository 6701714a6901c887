"""A pool whose workers are on a cluster. Each thread there has a local pool of one."""

from collections.abc import Callable

from tablanette_env import TablanetteError

from ..cluster.dispatch import Dispatch
from ..cluster.visits import StoppedError, Visit
from .blocks import Setting
from .watch import OVERRAN
from .worker import Job, Outcome
from .worker_pool import WorkerPool


class ClusterPool:
    def __init__(self, setting: Setting, dispatch: Dispatch) -> None:
        self._setting, self._dispatch = setting, dispatch

    @property
    def is_busy(self) -> bool:
        return self._dispatch.is_busy

    @property
    def is_full(self) -> bool:
        return self._dispatch.is_full

    def submit(self, job: Job) -> None:
        self._dispatch.submit(job, _play_there, self._setting, job)

    def poll(self) -> tuple[Job, Outcome] | None:
        return self._dispatch.poll()

    def close(self) -> None:
        """Nothing: the jobs end with the dispatch."""


def _play_there(visit: Visit, must_stop: Callable[[], bool], setting: Setting, job: Job) -> Outcome:
    with visit.borrow(lambda: WorkerPool(setting, 1, visit.origin)) as pool:
        pool.submit(job)
        try:
            while (ended := pool.poll()) is None:
                if must_stop():
                    raise StoppedError
        except TablanetteError:
            visit.allow_for_shutdown()
            raise
        outcome = ended[1]
        if outcome.worker_died and not outcome.faults[0].problem.startswith(OVERRAN):
            visit.allow_for_shutdown()
            if must_stop():
                raise StoppedError
    return outcome
