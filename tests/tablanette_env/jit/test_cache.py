"""A cache never serves other code than the sources give, and is never a reason to fail."""

import errno
import importlib
import shutil
import sys
import tempfile
from pathlib import Path

import numba
import pytest
from numba.core.codegen import JITCPUCodegen

from tablanette_env.jit import cache

SOURCE = """
from tablanette_env.jit.compiler import kernel

@kernel
def add(x):
    return x + {}
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Imports the kernel as a new process would. Returns add(1), and whether it compiled."""
    from tablanette_env.jit import cache

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def start(amount, argument=1):
        (tmp_path / "adding.py").write_text(SOURCE.format(amount), encoding="utf-8")
        cache._hash_of_folder.cache_clear()
        importlib.invalidate_caches()
        sys.modules.pop("adding", None)
        add = importlib.import_module("adding").add
        return add(argument), bool(add.stats.cache_misses)

    return start


def files_in(folder):
    return sorted(path for path in (folder / "cache").rglob("*") if path.is_file())


def test_an_edit_and_a_failed_write_leave_no_old_code(start, tmp_path, monkeypatch):
    assert [start(1), start(1)] == [(2, True), (2, False)]

    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full_disk:
        full_disk.setattr(Path, "write_bytes", write_half)
        assert start(100) == (101, True)
    assert [start(100), start(100)] == [(101, True), (101, False)]
    assert len(files_in(tmp_path)) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda code: code[:-50], lambda code: code[:900] + bytes(64) + code[964:]],
)
def test_a_damaged_file_is_compiled_again(start, tmp_path, damage):
    start(1)
    (file,) = files_in(tmp_path)
    file.write_bytes(damage(file.read_bytes()))
    assert [start(1), start(1)] == [(2, True), (2, False)]


def test_a_folder_in_the_files_place_or_none_at_all_is_no_failure(start, tmp_path):
    start(1)
    (file,) = files_in(tmp_path)
    file.unlink()
    file.mkdir()
    assert start(1) == (2, True)
    shutil.rmtree(tmp_path / "cache")
    assert start(1) == (2, True)


def test_a_cache_that_cannot_be_written_is_still_read(start, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EROFS, "Read-only file system")

    start(1)
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # which is how Numba tries a folder
    monkeypatch.setattr(cache, "UNSAVED", set())
    assert (start(1), cache.UNSAVED) == ((2, False), set())
    assert [start(2), start(2)] == [(3, True), (3, True)]
    assert cache.UNSAVED


def test_each_cpu_and_signature_has_its_own_file(start, tmp_path, monkeypatch):
    assert [start(1), start(1, 0.5)] == [(2, True), (1.5, True)]
    first, second = files_in(tmp_path)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(JITCPUCodegen, "magic_tuple", lambda _: ("another", "cpu", ""))
        assert [start(1), start(1)] == [(2, True), (2, False)]
    assert [start(1), start(1, 0.5)] == [(2, False), (1.5, False)]
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0]), first.write_bytes(contents[1])
    assert [start(1), start(1, 0.5)] == [(2, True), (1.5, True)]
