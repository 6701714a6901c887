import errno
import json
import shutil
from collections import Counter

import gymnasium
import numpy as np
import pytest
from marks import partly_slow
from running import ONE_UPDATE, POOLED, contents, outcome, rows_of, train_tiny

import agents
import tablanette_env as te
from agents.io import files
from agents.nn.model_file import read_model
from agents.training.envs.training_env import TrainingVecEnv
from agents.training.opponent_pool import OpponentPool
from agents.training.resolve import resolve_config
from agents.training.run_setup import make_episodes


def make_tables(settings):
    resolved = resolve_config(
        {"ppo.envs": 6, "env.opponent": "self"} | settings, None, trust_code=False
    )
    episodes = make_episodes(resolved, resolved.config.ppo.envs)
    return TrainingVecEnv(episodes, reward_scale=1, show_hidden_cards=False)


def random_actions(envs, rng):
    seen = envs.observe()
    return seen.actions[rng.integers(seen.starts[:-1], seen.starts[1:])]


class Script:
    """Plays the other seats of one game as they were played. Copies share its moves."""

    def __init__(self, moves):
        self.moves = moves

    def __deepcopy__(self, memo):
        return self

    def choose(self, view):
        turn, move = te.Turn(view, previews=False), None
        while move is None:
            move = turn.step(self.moves.pop(0))
        return move


def uneven(events):
    """Not additive, so it matters which moves are paid for together."""
    return events.cards[:, 0] ** 2 - events.points[:, 1] - 1 + 7 * events.done


@pytest.mark.parametrize(
    ("players", "episode", "reward"),
    [
        (2, "deal", "margin"),
        (3, "match", "margin"),
        (4, "match", "win"),
        (3, "deal", "final_margin"),
        (4, "deal", uneven),
        (2, "match", uneven),
    ],
)
def test_every_seat_is_paid_what_the_environment_pays_a_learner_there(players, episode, reward):
    settings = {"players": players, "env.episode": episode, "env.reward": reward}
    envs, rng = make_tables(settings | {"rules.target": 18}), np.random.default_rng(0)
    envs.episodes.reset(envs.episodes.all, seed=3)
    steps, episodes = [], 0
    while episodes < 2:
        actions = random_actions(envs, rng)
        result = envs.play(actions)
        steps.append((result.seats[0], actions[0], result.rewards[0]))
        episodes += result.ended[0]

    for seat in range(players):
        others = Script([action for mover, action, _ in steps if mover != seat])
        options = {"players": players, "episode": episode, "reward": reward, "target": 18}
        env = gymnasium.make("Tablic-v0", opponent=others, seat=seat, strict=True, **options)
        env.reset(seed=3)
        own = [number for number, (mover, _, _) in enumerate(steps) if mover == seat]
        for first, end in zip(own, [*own[1:], len(steps)], strict=True):
            _, expected, ended, _, _ = env.step(steps[first][1])
            assert sum(rewards[seat] for _, _, rewards in steps[first:end]) == expected
            if ended and end < len(steps):
                env.reset()


def test_seats_go_to_the_learner_the_pool_and_the_bots_by_their_weights():
    mix = {"self": 2, "pool": 1, "greedy": 1}
    episodes = make_tables({"players": 4, "env.opponent": mix, "ppo.envs": 2000}).episodes
    batches = []

    def snapshot(observations, masks):
        batches.append(len(masks))
        return np.zeros(masks.shape)

    drawn = agents.from_policy(snapshot)
    episodes.set_pool([None, drawn], drawn=1)
    episodes.reset(episodes.all, seed=0)
    lineup = episodes.lineup
    by_place = np.take_along_axis(lineup.seated, (episodes.seats[:, None] + range(4)) % 4, axis=1)
    assert (by_place[:, [0, 2]] == -1).all()
    seated = Counter(repr(lineup.agents[n]) if n >= 0 else "self" for n in by_place[:, 1::2].flat)
    shares = {"self": 2000, repr(drawn): 1000, "<Bot greedy>": 1000}
    assert seated == pytest.approx(shares, abs=100)
    assert batches[0] > 100


@pytest.mark.slow
def test_self_play_learns_without_meeting_a_bot(tmp_path, no_pictures):
    settings = {"env.opponent": "self", "total_steps": 200_000, "threads": 1}
    settings |= {"validation.deals": 2, "pool.deals": 2}
    run = agents.train("quick", settings, out=tmp_path, progress=False)
    assert agents.evaluate(run, "counter", deals=1000).results[0].margin_ci[0] > 1
    last = rows_of(tmp_path)[-1]
    assert int(last["moves"]) >= 48 * int(last["deals"]) > 100_000  # from both seats


@pytest.mark.slow
def test_the_pool_stays_bounded_spans_the_run_and_is_rated(tmp_path):
    train_tiny(tmp_path, POOLED | {"pool.size": 4, "total_steps": 128 * 40})
    held = sorted(int(path.stem) for path in (tmp_path / "pool").iterdir())
    assert len(held) == 4
    assert held[-1] == 128 * 40
    assert max(np.diff([0, *held])) <= 128 * 20

    standing = json.loads((tmp_path / "ratings.json").read_bytes())
    assert [r["agent"] for r in standing["ratings"]] == ["greedy", "counter", *map(str, held)]
    assert standing["ratings"][1]["rating"] == 0
    assert float(rows_of(tmp_path)[-1]["rating"]) == pytest.approx(
        standing["ratings"][-1]["rating"]
    )
    margins = {(r["agent"], r["opponent"]): r["margin"] for r in standing["results"]}
    newest, oldest = (tmp_path / "pool" / f"{steps}.safetensors" for steps in (held[-1], held[0]))
    again = agents.evaluate(oldest, newest, deals=4, decks="validation").results[0]
    assert margins[str(held[0]), str(held[-1])] == again.margin
    assert (tmp_path / "ratings.png").read_bytes().startswith(b"\x89PNG")


def test_hard_snapshots_are_drawn_more_often(tiny_run, tmp_path):
    header, weights = read_model(tiny_run.folder)
    settings = {"network": header.network.model_dump(), "pool": {"draw": "hard", "deals": 2}}
    config = resolve_config(settings, None, False).config
    pool = OpponentPool(config, config.pool, tmp_path, lambda *_: agents.load(tiny_run))
    for steps in (1, 2, 3):
        pool.add(steps, weights)
    pool._margins["1", "3"], pool._margins["2", "3"] = np.array([2, 1, 3, -1]), np.array([-9, 0])
    assert pool.chances() == pytest.approx(np.array([9, 1, 4]) / 14)


@pytest.mark.parametrize("harm", partly_slow(["cut", "remove", "swap"], quick=[0]))
def test_a_damaged_snapshot_stops_the_run_and_changes_nothing(tmp_path, harm, no_pictures):
    train_tiny(tmp_path, POOLED)
    first, second = sorted((tmp_path / "pool").iterdir())
    if harm == "remove":
        first.unlink()
    else:
        first.write_bytes(first.read_bytes()[:-5] if harm == "cut" else second.read_bytes())
    before = contents(tmp_path)
    with pytest.raises(te.TablanetteError, match=f"snapshot .*{first.name} is missing, damaged"):
        agents.train(None, {"total_steps": 1024}, resume=tmp_path, progress=False)
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, monkeypatch, no_pictures):
    settings = POOLED | {"checkpoint_seconds": 1e-9, "total_steps": 384}
    train_tiny(tmp_path / "whole", settings)
    train_tiny(tmp_path / "paused", settings, minutes=ONE_UPDATE)
    replace, countdown = files._replace, [0]

    def fill_in_time(source, target):
        countdown[0] -= 1
        if countdown[0] == 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(files, "_replace", fill_in_time)
    for writes in range(7, 17):  # of the two saves in which snapshots come and go
        countdown[0], folder = writes, shutil.copytree(tmp_path / "paused", tmp_path / str(writes))
        with pytest.raises(te.TablanetteError, match=r"is full\. The last checkpoint is intact"):
            agents.train(resume=folder, progress=False)
        agents.train(resume=folder, progress=False)
        assert outcome(folder) == outcome(tmp_path / "whole")


@pytest.mark.parametrize("schedule", ["linear", "cosine"])
def test_the_schedules(tmp_path, schedule, no_pictures):
    settings = {"ppo.ent_coef": 0.5, "ppo.final_ent_coef": 0.1, "ppo.schedule": schedule}
    train_tiny(tmp_path, settings | {"ppo.learning_rate": 0.01})
    left = [1, 0.75, 0.5, 0.25] if schedule == "linear" else [1, 0.853553, 0.5, 0.146447]
    logged = [
        [float(row[c]) for row in rows_of(tmp_path)[1:]] for c in ("learning_rate", "ent_coef")
    ]
    assert logged[0] == pytest.approx(0.01 * np.array(left), abs=1e-7)
    assert logged[1] == pytest.approx(0.1 + 0.4 * np.array(left), abs=1e-6)


@pytest.mark.parametrize(("unit", "amount"), [("moves", 700), ("deals", 20)])
def test_a_run_can_be_as_long_as_some_moves_or_deals(tmp_path, unit, amount, no_pictures):
    assert train_tiny(tmp_path, {f"total_{unit}": amount}).finished
    *_, before, last = rows_of(tmp_path)
    assert int(before[unit]) < amount <= int(last[unit])
    assert float(last["learning_rate"]) == pytest.approx(2.5e-3 * (1 - int(before[unit]) / amount))
    agents.train(None, {f"total_{unit}": 2 * amount}, resume=tmp_path, progress=False)
    assert int(rows_of(tmp_path)[-1][unit]) >= 2 * amount


def test_a_run_can_start_from_a_model(tiny_run, tmp_path, no_pictures):
    source = shutil.copytree(tiny_run.folder, tmp_path / "source")
    settings = {"init": source, "env.opponent": "pool", "total_steps": 256, "pool.deals": 2}
    settings |= {"ppo.envs": 8, "ppo.n_steps": 16, "validation.deals": 4}
    run = agents.train(settings, out=tmp_path / "run", minutes=ONE_UPDATE, progress=False)
    assert float(rows_of(run.folder)[0]["validation_margin"]) == tiny_run.margin
    with pytest.raises(te.TablanetteError, match=r"Add: network\.width=8 network\.action_width=8"):
        agents.train("quick", {"init": source}, out=tmp_path / "other")

    shutil.rmtree(source)
    assert agents.train(resume=run, progress=False).finished
    first = agents.load(run.folder / "pool" / "0.safetensors")
    assert first.weights_sha256 == agents.load(tiny_run).weights_sha256


def test_the_order_of_a_mix_does_not_matter_even_on_resuming(tmp_path, no_pictures):
    train_tiny(tmp_path / "whole", POOLED)
    train_tiny(tmp_path / "broken", POOLED, minutes=ONE_UPDATE)
    backwards = {"env.opponent": dict(reversed(POOLED["env.opponent"].items()))}
    runs = tmp_path / "whole", agents.train(None, backwards, resume=tmp_path / "broken")
    assert agents.load(runs[0]).weights_sha256 == agents.load(runs[1]).weights_sha256


def test_the_validation_opponent_cannot_be_a_moving_one(tmp_path):
    with pytest.raises(te.TablanetteError, match="cannot be self"):
        train_tiny(tmp_path, {"validation.opponent": " Self"})
