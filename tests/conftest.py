import signal

import pytest
from hypothesis import HealthCheck, settings

from tablanette_env.system.launch import collect_less_often

collect_less_often()
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
pytest.register_assert_rewrite("playing", "running")
# A shell starts a background job with Ctrl-C ignored, and several tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing takes most of a tiny run's time."""
    for name in ("trainer.draw_curve", "runs.curve.draw_ratings"):
        monkeypatch.setattr(f"agents.training.{name}", lambda *_: None)


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished run that tests may read but not change."""
    from running import train_tiny

    return train_tiny(tmp_path_factory.mktemp("tiny") / "run")


@pytest.fixture
def updates(monkeypatch):
    """A list with an entry for each update that PPO makes in this process."""
    from agents.training.algorithms.ppo.algorithm import PPO

    made, update = [], PPO.update
    monkeypatch.setattr(PPO, "update", lambda self: made.append(None) or update(self))
    return made
