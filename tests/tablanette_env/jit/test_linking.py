"""A compiled function is compiled once, whichever kernels and processes call it."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from tablanette_env.jit.compiler import compiled, kernel

SOURCE = """
import sys
from numba import types
from numba.extending import intrinsic
from tablanette_env.jit.compiler import compiled, kernel

@intrinsic
def tell(_context, value):
    def generate(_context, _builder, _signature, args):
        print("compiled", end=" ", flush=True)
        sys.stdin.readline()
        return args[0]
    return types.int64(types.int64), generate

@compiled
def double(x):
    return 2 * tell(x)

@kernel
def first(x):
    return double(x) + 1

@kernel
def second(x):
    return double(double(x))
"""
LARGE = np.arange(1_000_000)


@pytest.fixture
def start(tmp_path):
    """Starts a process that prints an expression. While compiling `double`, it waits for input."""
    (tmp_path / "doubling.py").write_text(SOURCE, encoding="utf-8")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def start(expression):
        command = [sys.executable, "-c", f"from doubling import *; print({expression})"]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, encoding="utf-8", **pipes)

    return start


@pytest.mark.slow
def test_processes_that_start_together_share_the_work_and_say_what_they_compile(start, tmp_path):
    leader = start("first(5)")
    assert leader.stdout.read(9) == "compiled "
    follower, other = start("first(5)"), start("second(5)")
    assert other.stderr.readline().startswith("Compiling doubling.second for this computer.")
    assert leader.communicate("")[0] == "11\n"
    assert follower.communicate("") == ("11\n", "")
    assert other.communicate("")[0] == "20\n"
    assert [path.suffix for path in tmp_path.glob("cache/*/*")] == [".code"] * 3


@pytest.mark.slow
def test_a_process_that_is_killed_while_compiling_holds_up_no_other(start):
    killed = start("first(5)")
    assert killed.stdout.read(9) == "compiled "
    killed.kill()
    killed.communicate()
    assert start("first(5)").communicate("", timeout=100)[0] == "compiled 11\n"


@compiled
def scale(x, factor=3):
    return x * factor


@compiled
def look_up(index):
    return LARGE[index]


def test_defaults_keywords_and_inner_functions_work_as_in_python():
    @kernel
    def use(x):
        def inner(y):
            return scale(y, factor=0.5)

        return scale(x), scale(x, 2), inner(x)

    assert use(4) == use.py_func(4) == numba.njit(use.py_func)(4) == (12, 8, 2.0)


def test_functions_from_one_factory_are_kept_apart():
    def adding(amount):
        return compiled(lambda x: x + amount)

    one, two = adding(1), adding(2)
    assert kernel(lambda x: (one(x), two(x)))(10) == (11, 12)


def call_look_up(index):
    return look_up(index)


def test_the_address_of_a_large_constant_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert kernel(call_look_up)(7) == 7
    assert not list(tmp_path.rglob("*.code"))
