"""A user's folder with code of their own, which a test can edit."""

import sys
from pathlib import Path

import numpy as np
import pytest
from running import TINY

import agents
from agents.arena.entrants import key_of

MINE = '''
"""A user's module."""
import numpy as np
import torch

from my_helper import SIGN


def reward(events):
    return SIGN * scaled(events.points[:, 0])


def scaled(points):
    return points / 5


class Bot:
    version = 1

    def __init__(self, table=None):
        self.place = int(np.load(table or "place.npy"))

    def choose(self, view):
        return view.legal_moves()[self.place]


class Net(torch.nn.Module):
    version = 1

    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(15, 47)

    def forward(self, observations, masks):
        out = self.layer(observations["hand"]).relu()
        return out[:, 1:], out[:, 0]


if __name__ == "__main__":
    print("first")
'''
STUDY = {"base": TINY | {"total_steps": 128}, "seeds": 1, "evaluation": {"deals": 3}}


@pytest.fixture
def in_a_users_folder(tmp_path, monkeypatch, no_pictures):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # an edit may keep a file's size and time
    monkeypatch.setattr(
        "agents.studies.study.run_jobs", lambda work, *_: [(job, job.run()) for job, _ in work]
    )
    monkeypatch.setattr("agents.studies.report.render_page", lambda *_: b"")
    Path("my_code.py").write_text(MINE, encoding="utf-8")
    Path("my_helper.py").write_text("SIGN = 1\n", encoding="utf-8")
    np.save("place.npy", 0)
    yield
    forget_modules()


def forget_modules():
    for name in ("my_code", "my_helper"):
        sys.modules.pop(name, None)


def edit(file, old, new):
    text = Path(file).read_text(encoding="utf-8")
    assert old in text
    Path(file).write_text(text.replace(old, new), encoding="utf-8")
    forget_modules()


def key(spec):
    return key_of("name", spec, agents.load(spec, trust_code=True))
