import copy
import os
import pickle
import threading
import time
import tracemalloc

import gymnasium
import numpy as np
import pytest
from playing import TABLIC

import tablanette_env as te
from tablanette_env.engine import kernels
from tablanette_env.engine.tablic.workspace import workspace
from tablanette_env.envs.episodes import BYTES_PER_EPISODE
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.threads import Threads, default_threads
from tablanette_env.observations.arrays import ObservationBuffer
from tablanette_env.system import memory


def random_actions(rng, masks):
    return ((rng.random(masks.shape) + 1) * masks).argmax(axis=-1)


def play(threads, size=700):
    options = {"players": 3, "opponent": {"counter": 1, "random": 1}, "threads": threads}
    envs, rng = gymnasium.make_vec("Tablanette-v0", size, **options), np.random.default_rng(0)
    seen, info = [], envs.reset(seed=0)[1]
    for _ in range(25):
        observations, *results, info = envs.step(random_actions(rng, info["action_mask"]))
        seen += [*observations.values(), *results, info["action_mask"]]
    games = te.Games(TABLIC, 3 * size, seed=0, threads=threads)
    for _ in range(10):
        observations, masks = games.observe()
        seen += [*observations.values(), games.step(random_actions(rng, masks))]
    return b"".join(np.ascontiguousarray(part).tobytes() for part in seen)


def test_results_do_not_depend_on_the_threads_even_with_several_callers():
    expected, results = play(threads=1), []
    callers = [threading.Thread(target=lambda n=n: results.append(play(n))) for n in (2, 5)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert results == [expected] * 2


def observe_with(wrap):
    """Two threads observe some games, each through `wrap(is_helper, kernel)`."""
    games, main = te.Games(TABLIC, 200, seed=0, threads=1), threading.current_thread()
    expected = games.observe()[0]["previews"]
    seen = ObservationBuffer.empty(describe(TABLIC), 200, previews=True)
    seen.previews[...] = np.zeros(1, seen.previews.dtype)

    def kernel(*arguments):
        wrap(threading.current_thread() is not main, lambda: kernels.observe(*arguments))

    try:
        Threads(2).run(kernel, (games._games, games.indices, games.to_move, *seen), 200, workspace)
    finally:
        assert np.array_equal(seen.observations(describe(TABLIC))["previews"], expected)


def test_a_helper_alone_gives_the_same_result():
    is_done = threading.Event()

    def only_the_helper(is_helper, kernel):
        if is_helper:
            kernel()
            is_done.set()
        assert is_done.wait(60)

    observe_with(only_the_helper)


def test_ctrl_c_finishes_the_rows_and_waits_for_the_helpers():
    has_begun, calls = threading.Event(), []

    def interrupted(is_helper, kernel):
        if is_helper:
            has_begun.set()
            time.sleep(0.1)
        elif has_begun.wait(60) and not calls:
            calls.append("interrupt")
            raise KeyboardInterrupt
        kernel()
        calls.append(is_helper)

    with pytest.raises(KeyboardInterrupt):
        observe_with(interrupted)
    assert set(calls) == {"interrupt", False, True}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_helpers_of_its_own():
    expected = play(threads=2, size=200)
    if (child := os.fork()) == 0:
        try:
            is_right = play(threads=2, size=200) == expected
            os._exit(0 if is_right and threading.active_count() == 2 else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_an_error_in_a_helper_reaches_the_caller():
    main, has_begun = threading.current_thread(), threading.Event()

    def kernel(_work, _shares):
        if threading.current_thread() is not main:
            has_begun.set()
            raise IndexError("in the helper")
        assert has_begun.wait(60)

    with pytest.raises(IndexError, match="in the helper"):
        Threads(2).run(kernel, (), 1000, workspace)


def test_every_core_is_used_unless_the_environment_says_otherwise(monkeypatch):
    monkeypatch.setattr("tablanette_env.jit.threads.usable_cores", lambda: 6)
    for limit, expected in (("", 6), ("2", 2), ("64", 6), ("0", 6), ("4,2", 6)):
        monkeypatch.setenv("OMP_NUM_THREADS", limit)
        assert (Threads(None).count, Threads(3).count) == (expected, 3)
    with default_threads(1):
        assert (Threads(None).count, Threads(3).count) == (1, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"threads": bad}, "threads must be a whole number") for bad in (0, -1, 1.5, True, "2")),
        ({}, r"1,000,000 games would need 15\.0 GB of memory, and this process can have 2\.0 GB"),
    ],
)
def test_a_bad_batch_is_refused_before_anything_is_allocated(options, message, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 2 * 10**9)
    tracemalloc.start()
    with pytest.raises(te.TablanetteError, match=message):
        gymnasium.make_vec("Tablic-v0", 10**6, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


@pytest.mark.parametrize("previews", [False, True])
def test_the_memory_that_is_asked_for_covers_the_peak(previews):
    play(threads=1, size=1)  # compiles
    tracemalloc.start()
    options = {"previews": previews, "autoreset_mode": "same_step", "threads": 1}
    envs = gymnasium.make_vec("Tablic-v0", 2000, **options)
    results = envs.reset(seed=0)
    for _ in range(25):
        results = envs.step(results[-1]["action_mask"].argmax(axis=1))
    peak = tracemalloc.get_traced_memory()[1] / 2000
    tracemalloc.stop()
    assert peak < BYTES_PER_EPISODE[previews] < 2 * peak


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_environment_plays_on_by_itself(duplicate):
    env, rng = gymnasium.make("Tablic-v0").unwrapped, np.random.default_rng(0)
    env.reset(seed=0)
    twin, kept = duplicate(env), []
    for _ in range(100):
        action = random_actions(rng, twin.action_masks())
        (observation, _, ended, _, _), other = env.step(action), twin.step(action)[0]
        kept.append((observation, copy.deepcopy(other)))
        if ended:
            env.reset(), twin.reset()
    for observation, other in kept:  # and no later step has written over an earlier observation
        assert all(np.array_equal(observation[key], other[key]) for key in other)
