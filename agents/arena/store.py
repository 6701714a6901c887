"""Caches finished blocks in a folder, under a hash of exactly what was played."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import pydantic

from tablanette_env import TablanetteError
from tablanette_env.game.rules import as_stored

from ..io.files import full_disk_explained, hash_of, locked, user_path
from ..io.folders import is_occupied
from ..io.tensor_file import Tensors, read_tensors, write_tensors
from .blocks import ArenaConfig, Block
from .entrants import Entrant

BLOCK_VERSION = 1


class BlockHeader(pydantic.BaseModel):
    pairing: dict[str, object]
    first: int
    decks: int


def arena_folder(out: str | os.PathLike[str]) -> Path:
    """It may be new, empty, or an arena's already."""
    folder = user_path(out)
    if is_occupied(folder) and not (folder / "blocks").is_dir():
        raise TablanetteError(f"{folder} is neither empty nor an arena's. Choose another --out.")
    return folder


@contextlib.contextmanager
def open_store(folder: Path, config: ArenaConfig, entrants: list[Entrant]) -> Iterator["Store"]:
    """Holds the folder's lock, and explains a full disk."""
    advice = "Finished blocks are kept. Free some space, and run the same command again."
    with full_disk_explained(folder, lambda: advice), locked(folder, "holding a tournament"):
        yield Store(folder, config, entrants)


class Store:
    """A block is found again only if both entrants have a key, which identifies how they play."""

    def __init__(self, folder: Path, config: ArenaConfig, entrants: list[Entrant]) -> None:
        self._folder = folder / "blocks"
        self._config = config
        self._entrants = entrants
        self._folder.mkdir(exist_ok=True)

    def read(self, block: Block) -> Tensors | None:
        """None if it has to be played, as it has if its file is damaged."""
        keys = self._entrants[block.agent].key, self._entrants[block.opponent].key
        if None in keys or not (path := self._path(block)).exists():
            return None
        try:
            header, arrays = read_tensors(path, "block", BLOCK_VERSION, BlockHeader)
        except TablanetteError:
            return None
        return arrays if header == self._header(block) else None

    def has_any_from(self, block: Block) -> bool:
        """Whether a block of any length is stored that begins where this one does."""
        return any(self._path(block).parent.glob(f"{block.first}+*.safetensors"))

    def read_back(self, block: Block) -> Tensors:
        """A block that this command has written or reused."""
        return read_tensors(self._path(block), "block", BLOCK_VERSION, BlockHeader)[1]

    def write(self, block: Block, arrays: Tensors) -> None:
        path = self._path(block)
        path.parent.mkdir(exist_ok=True)
        write_tensors(path, "block", BLOCK_VERSION, self._header(block), arrays)

    def _header(self, block: Block) -> BlockHeader:
        agent = self._entrants[block.agent]
        opponent = self._entrants[block.opponent]
        pairing = {
            "rules": as_stored(self._config.rules),
            "seed": self._config.seed,
            "decks": self._config.decks,
            "agent": agent.key or f"unversioned {agent.name}",
            "opponent": opponent.key or f"unversioned {opponent.name}",
            "whole_match": block.whole_match,
        }
        return BlockHeader(pairing=pairing, first=block.first, decks=block.decks)

    def _path(self, block: Block) -> Path:
        pairing = hash_of([BLOCK_VERSION, self._header(block).pairing])[:24]
        return self._folder / pairing / f"{block.first}+{block.decks}.safetensors"
