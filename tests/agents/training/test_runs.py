import json
import random
import signal
import sys
import time

import numpy as np
import pytest
import torch
from marks import partly_slow
from playing import TABLIC
from running import (
    ONE_UPDATE,
    POOLED,
    contents,
    outcome,
    rows_of,
    run,
    start,
    tiny_arguments,
    train_tiny,
)
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
import tablanette_env as te
from agents.io import files
from agents.training.resolve import resolve_config
from agents.training.run_fingerprint import fingerprint_of_run
from agents.training.run_setup import make_episodes


class Moody:
    """An opponent whose play depends on all that it has seen since its reset."""

    def reset(self, seed):
        self.rng = random.Random(seed)

    def choose(self, view):
        return self.rng.choice(view.legal_moves())


def test_a_short_run_learns_to_beat_the_bots(tmp_path, no_pictures):
    settings = {"total_steps": 100_000, "threads": 1, "validation.deals": 2}
    trained = agents.train("quick", settings, out=tmp_path, progress=False)
    assert agents.evaluate(trained, "counter", deals=1000).results[0].margin_ci[0] > 1


def test_a_run_folder(tiny_run):
    folder, rows = tiny_run.folder, rows_of(tiny_run.folder)
    assert [int(row["steps"]) for row in rows] == [0, 128, 256, 384, 512]
    assert 0 < int(rows[-1]["deals"]) * 24 <= int(rows[-1]["moves"]) <= 512
    assert float(rows[-1]["seconds"]) > float(rows[1]["seconds"]) > 0
    rates = [float(row["learning_rate"]) for row in rows[1:]]
    assert rates == pytest.approx(np.array([1, 0.75, 0.5, 0.25]) * rates[0])

    margins = {
        int(r["steps"]): float(r["validation_margin"]) for r in rows if r["validation_margin"]
    }
    assert list(margins) == [0, 256, 512]
    for path, margin in ((folder, margins[512]), (folder / "best", max(margins.values()))):
        again = agents.evaluate(path, "counter", deals=4, decks="validation")
        assert again.results[0].margin == margin

    board = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert {event.step: event.value for event in board.Scalars("validation/margin")} == margins
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    (used,) = json.loads((folder / "versions.json").read_bytes())["used"]
    assert used["versions"]["torch"] == torch.__version__


def test_the_resolved_config_reproduces_the_run_and_another_seed_does_not(
    tiny_run, tmp_path, no_pictures
):
    config = tiny_run.folder / "config.yaml"
    agents.train(config, out=tmp_path / "same", progress=False)
    agents.train(config, out=tmp_path / "other", seed=1, progress=False)
    assert outcome(tmp_path / "same") == outcome(tiny_run.folder)
    assert outcome(tmp_path / "other")[0][0] != outcome(tiny_run.folder)[0][0]


@pytest.mark.parametrize(
    "settings",
    partly_slow(
        [
            {"threads": 2},
            {"env.episode": "match", "rules.target": 9, "players": 3, "env.opponent": Moody()},
            {"network.kind": "mlp", "env.previews": False, "env.reward": lambda e: e.cards[:, 0]},
            {
                "env.previews": False,
                "game": "tablanette",
                "env.opponent": {"random": 1, "greedy": 2},
            },
            {"network.kind": "mlp", "env.opponent": "model"},
            {"env.opponent": "self", "players": 3, "env.reward": lambda e: e.cards[:, 0] ** 2},
            POOLED | {"critic.all_seeing": True, "pool.draw": "hard", "ppo.final_ent_coef": 0},
            POOLED
            | {"players": 4, "env.episode": "match", "rules.target": 9, "network.kind": "mlp"},
            {"env.opponent": [("self", 1), (Moody(), 1)], "critic.all_seeing": True},
        ],
        quick=[0, 1, 6],
    ),
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, tiny_run, settings, no_pictures):
    if settings.get("env.opponent") == "model":
        settings = settings | {"env.opponent": f"{tiny_run.folder},sample=true"}
    train_tiny(tmp_path / "whole", settings)
    paused, pauses = train_tiny(tmp_path / "broken", settings, minutes=ONE_UPDATE), 0
    while not paused.finished:
        paused = agents.train(None, settings, resume=paused, minutes=ONE_UPDATE, progress=False)
        pauses += 1
    assert pauses == 3
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_a_run_survives_dying_at_any_write(tiny_run, tmp_path, monkeypatch, no_pictures):
    replace, countdown = files._replace, [0]

    def die_in_time(source, target):
        countdown[0] -= 1
        if countdown[0] == 0:
            raise Killed
        replace(source, target)

    monkeypatch.setattr(files, "_replace", die_in_time)
    for writes in range(1, 19):  # a run that saves after each update makes 18
        countdown[0], folder = writes, tmp_path / str(writes)
        with pytest.raises(Killed):
            train_tiny(folder, {"checkpoint_seconds": 1e-9})
        if writes == 1:
            train_tiny(folder)
        else:
            agents.train(resume=folder, progress=False)
        assert outcome(folder) == outcome(tiny_run.folder)


LONG = tiny_arguments(total_steps=128 * 150, checkpoint_seconds=0.3, **{"validation.every": 5000})


def wait_for_rows(process, folder, rows):
    deadline = time.monotonic() + 120
    while not ((folder / "progress.csv").exists() and len(rows_of(folder)) >= rows):
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")
@pytest.mark.slow
def test_the_command_survives_ctrl_c_sigterm_and_kill(tmp_path):
    folder, arguments = tmp_path / "a run", ["quick", *LONG, "--out", tmp_path / "a run"]
    for number, rows in ((signal.SIGINT, 10), (signal.SIGTERM, 30), (signal.SIGKILL, 70)):
        process = start("train.py", *arguments)
        wait_for_rows(process, folder, rows)
        if number == signal.SIGINT:
            with pytest.raises(te.TablanetteError, match="Another command is training"):
                agents.train(resume=folder)
        process.send_signal(number)
        out, errors = process.communicate()
        assert "Traceback" not in errors
        if number != signal.SIGKILL:
            assert process.returncode == 128 + number
            assert f"Saved at step {int(rows_of(folder)[-1]['steps']):,}" in out
        arguments = ["--resume", folder]
    with (folder / "progress.csv").open("a", encoding="utf-8") as file:
        file.write("12,3")  # a row that the kill cut short
    assert run("train.py", *arguments)[0] == 0
    agents.train("quick", LONG, out=tmp_path / "whole", progress=False)
    assert outcome(folder) == outcome(tmp_path / "whole")


@pytest.mark.slow
def test_a_finished_run_says_how_to_extend_it(tmp_path, capsys, no_pictures):
    train_tiny(tmp_path)
    before = outcome(tmp_path)
    assert agents.train(resume=tmp_path).steps == 512
    assert f"--resume {tmp_path} total_steps=1024" in capsys.readouterr().out
    assert outcome(tmp_path) == before
    status, out, errors = run("train.py", "--resume", tmp_path, "total_steps=1024")
    assert (status, rows_of(tmp_path)[-1]["steps"]) == (0, "1024")
    assert "steps/s  margin" in errors
    assert "Finished" in out
    used = json.loads((tmp_path / "versions.json").read_bytes())["used"]
    assert [(entry["from_step"], entry["total_steps"]) for entry in used] == [(0, 512), (512, 1024)]


def test_a_refusal_leaves_the_run_as_it_was(tmp_path):
    opponent = train_tiny(tmp_path / "opponent", minutes=ONE_UPDATE)
    folder = train_tiny(tmp_path / "run", {"env.opponent": opponent}, minutes=ONE_UPDATE).folder

    def refused(message, *arguments, **options):
        before = contents(folder)
        with pytest.raises(te.TablanetteError, match=message):
            agents.train(*arguments, **options)
        assert contents(folder) == before

    refused("never overwritten", "quick", out=folder)
    refused("not an empty folder", "quick", out=folder / "best")
    refused("not an empty folder", "quick", out=folder / "curve.png")
    refused("has seed=0, and cannot go on with 1", resume=folder, seed=1)
    refused("cannot end at 100", None, {"total_steps": 100}, resume=folder)
    refused(
        "cannot go on with random", None, {"env.opponent": agents.load("random")}, resume=folder
    )
    progress = (folder / "progress.csv").read_bytes()
    (folder / "progress.csv").write_bytes(progress.replace(b",", b";"))
    refused("spreadsheet", resume=folder)
    (folder / "progress.csv").write_bytes(progress)
    agents.train(resume=opponent, progress=False)
    refused("the model \\S+opponent has changed", resume=folder)
    checkpoint = folder / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    refused("truncated or damaged", resume=folder)
    checkpoint.unlink()
    refused("cannot go on", resume=folder)


def test_an_object_must_be_passed_again_to_resume(tmp_path, no_pictures):
    train_tiny(tmp_path, {"env.opponent": Moody()}, minutes=ONE_UPDATE)
    with pytest.raises(te.TablanetteError, match=r"Moody.*Pass it again"):
        agents.train(resume=tmp_path)


def test_built_in_objects_are_recorded_by_name(tmp_path, no_pictures):
    mix = [
        (agents.load("search,worlds=2"), 1),
        (agents.load("greedy", endgame=True), 1),
        ("builder", 1),
    ]
    trained = train_tiny(tmp_path, {"env.opponent": mix, "total_steps": 1})
    assert "against search,worlds=2, greedy,endgame=true, builder" in str(
        agents.evaluate(trained, deals=1)
    )


def test_a_model_object_keeps_its_weights_when_its_file_has_moved_on(tmp_path, no_pictures):
    source = train_tiny(tmp_path / "source", minutes=ONE_UPDATE)
    early = agents.load(source)
    agents.train(resume=source, progress=False)
    late = agents.load(source)
    resolved = resolve_config("quick", {"env.opponent": {early: 1, late: 1}, "ppo.envs": 2}, False)
    make_episodes(resolved, 2)
    fingerprint = fingerprint_of_run(resolved)
    assert set(fingerprint.values()) == {early.weights_sha256, late.weights_sha256}
    assert fingerprint[f"the model {source.folder.resolve()}"] == late.weights_sha256


def test_a_bad_reward_function_leaves_no_run(tmp_path):
    with pytest.raises(te.TablanetteError, match="The reward function"):
        train_tiny(tmp_path / "run", {"env.reward": lambda events: events.points})
    assert not (tmp_path / "run").exists()


def test_runs_get_new_folders_and_leave_the_globals_alone(tmp_path, monkeypatch):
    def globals_now():
        generators = (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
        )
        return generators, torch.get_num_threads(), signal.getsignal(signal.SIGINT)

    monkeypatch.chdir(tmp_path)
    before = globals_now()
    names = [train_tiny(None, {"total_steps": 1}).folder.as_posix() for _ in range(2)]
    assert names == ["runs/quick", "runs/quick-2"]
    assert globals_now() == before


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_weights_that_turn_nan_stop_the_run_and_spare_the_checkpoint(tmp_path):
    with pytest.raises(te.TablanetteError, match="turned NaN"):
        train_tiny(tmp_path, {"env.reward_scale": 1e-37})
    assert agents.load(tmp_path).choose(te.Deal(TABLIC, seed=0).view(0))


def test_no_deck_is_shared_between_seeds_or_purposes(tmp_path, no_pictures):
    decks = {}

    class Recorder(Moody):
        def __init__(self, purpose):
            self.purpose = purpose

        def choose(self, view):
            if len(view.moves) < 2:
                decks.setdefault(self.purpose, set()).add(view.opening_table)
            return super().choose(view)

    for seed in (0, 1):
        settings = {"env.opponent": Recorder(("training", seed)), "validation.deals": 20}
        settings["validation.opponent"] = Recorder(("validation", seed))
        train_tiny(tmp_path / str(seed), settings, seed=seed)
        agents.evaluate(Recorder(("test", seed)), "greedy", deals=20, seed=seed)
    assert len(decks) == 6
    assert min(map(len, decks.values())) >= 20
    assert len(set.union(*decks.values())) == sum(map(len, decks.values()))


def test_a_caller_can_stop_a_run_at_a_validation_without_changing_it(
    tiny_run, tmp_path, no_pictures
):
    asked = []

    def stop_when(steps, margin):
        asked.append((steps, margin, np.random.random()))
        return True

    paused = train_tiny(tmp_path, stop_when=stop_when)
    assert (paused.finished, [call[:2] for call in asked]) == (False, [(256, paused.margin)])
    agents.train(resume=paused, progress=False)
    assert outcome(tmp_path) == outcome(tiny_run.folder)


def test_an_ambiguous_count_typed_into_a_runs_config_is_refused(tmp_path, no_pictures):
    run = train_tiny(tmp_path, {"ppo.vf_coef": 1.125}, minutes=ONE_UPDATE)
    text = (config := tmp_path / "config.yaml").read_text("utf-8")
    config.write_text(text.replace("total_steps: 512", "total_steps: 500.000"), "utf-8")
    with pytest.raises(te.TablanetteError, match="ambiguous"):
        agents.train(resume=run, progress=False)
    config.write_text(text, "utf-8")
    assert agents.train(resume=run, progress=False).finished
