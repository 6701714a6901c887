"""What a run keeps beside its latest model: earlier models, more margins, and other loggers."""

import json
import shutil

import numpy as np
import pytest
from running import ONE_UPDATE, outcome, rows_of, train_tiny
from stable_baselines3.common.logger import KVWriter, Logger

import agents
import tablanette_env as te

pytestmark = pytest.mark.usefixtures("no_pictures")


class Recorder(KVWriter):
    def __init__(self):
        self.entries = {}

    def write(self, key_values, key_excluded, step=0):
        np.random.seed(0)
        self.entries[step] = dict(key_values)


@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        ({"keep.every": 200}, [256, 512]),
        ({"keep.every": 1, "keep.last": 3}, [256, 384, 512]),
        ({"keep.last": 1}, [512]),
    ],
)
def test_earlier_models_are_kept(tmp_path, settings, steps):
    train_tiny(tmp_path, settings)
    assert [agents.load(p).header.steps for p in sorted(tmp_path.glob("kept/*"))] == steps


def test_a_model_kept_after_the_last_checkpoint_goes_with_the_work_that_was_lost(tmp_path):
    run = train_tiny(tmp_path, {"keep.every": 1}, minutes=ONE_UPDATE)
    shutil.copy(tmp_path / "kept/128.safetensors", tmp_path / "kept/300.safetensors")
    agents.train(None, {"keep.every": 512}, resume=run, progress=False)
    assert sorted(path.stem for path in tmp_path.glob("kept/*")) == ["128", "512"]


def test_more_validation_opponents_add_columns_and_change_nothing_else(tmp_path, tiny_run):
    others = ["greedy", "random"]
    paused = train_tiny(tmp_path, {"validation.others": others}, minutes=ONE_UPDATE)
    run = agents.train(resume=paused, progress=False)
    models, rows = outcome(tmp_path)
    margins = [[row.pop(f"validation_margin_{n}") for n in (2, 3)] for row in rows]
    assert (models, rows) == outcome(tiny_run.folder)
    expected = [agents.evaluate(run, o, deals=4, decks="validation").results[0] for o in others]
    assert [float(each) for each in margins[-1]] == [result.margin for result in expected]
    assert all(margins[0])


@pytest.mark.parametrize("wrap", [lambda writer: writer, lambda writer: Logger(None, [writer])])
def test_a_logger_of_sb3s_gets_every_row(tmp_path, tiny_run, wrap):
    run = train_tiny(tmp_path, logger=wrap(writer := Recorder()))
    assert list(writer.entries) == [int(row["steps"]) for row in rows_of(tmp_path)]
    assert writer.entries[512]["validation/margin"] == run.margin
    assert outcome(tmp_path) == outcome(tiny_run.folder)


def test_sb3s_formats_by_name_lose_nothing_to_a_resume(tmp_path, capsys):
    paused = train_tiny(tmp_path, {"log_formats": "JSON"}, minutes=ONE_UPDATE)
    agents.train(None, ["log_formats=[json, stdout]"], resume=paused, progress=False)
    lines = [line for path in tmp_path.glob("sb3/*") for line in path.read_bytes().splitlines()]
    steps = sorted(json.loads(line)["time/total_timesteps"] for line in lines)
    assert steps == list(range(0, 513, 128))
    assert "value_loss" in capsys.readouterr().out


class Tracker(KVWriter):
    def __init__(self, folder, config):
        self.path = folder / f"seed-{config['seed']}.txt"
        self.steps = []

    def write(self, key_values, key_excluded, step=0):
        self.steps.append(step)

    def close(self):
        self.path.write_text(str(self.steps))


def test_a_config_names_a_writer_of_ones_own(tmp_path):
    name = f"{__name__}:Tracker"
    train_tiny(tmp_path / "run", {"log_formats": name, "seed": 3})
    assert (tmp_path / "run" / "seed-3.txt").read_text() == str(list(range(0, 513, 128)))
    with pytest.raises(te.TablanetteError, match="--trust-code"):
        agents.train(tmp_path / "run" / "config.yaml", out=tmp_path / "again")
    assert not (tmp_path / "again").exists()


def test_anything_else_is_no_logger(tmp_path):
    with pytest.raises(te.TablanetteError, match="log_formats="):
        train_tiny(tmp_path / "run", logger="stdout")
    assert not (tmp_path / "run").exists()
