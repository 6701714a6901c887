"""Keeps finished blocks in a folder, under names that say exactly what was played."""

import dataclasses
import hashlib
import json
from pathlib import Path

import pydantic

from tablanette_env import TablanetteError

from ..io.files import LOCK
from ..io.tensor_file import Tensors, read_tensors, write_tensors
from .blocks import Block, Setting
from .entrants import Entrant

BLOCK_VERSION = 1
AFTER_A_FULL_DISK = "Finished blocks are kept. Free some space, and run the same command again."


class BlockHeader(pydantic.BaseModel):
    pairing: dict[str, object]
    first: int
    decks: int


def require_arena_folder(folder: Path) -> None:
    """Reports are written again each time, so the folder must not hold anything else."""
    others = {path.name for path in folder.glob("*")} - {LOCK}
    if folder.is_file() or (others and not (folder / "blocks").is_dir()):
        raise TablanetteError(f"{folder} is neither empty nor an arena's. Choose another --out.")


class Store:
    """A block is found again only if both entrants have a key, which vouches for their play."""

    def __init__(self, folder: Path, setting: Setting, entrants: list[Entrant]) -> None:
        self._folder, self._setting, self._entrants = folder / "blocks", setting, entrants
        self._folder.mkdir(exist_ok=True)

    def read(self, block: Block) -> Tensors | None:
        """None if it has to be played, as it has if its file is damaged."""
        if not self._is_vouched_for(block) or not (path := self._path(block)).exists():
            return None
        try:
            header, arrays = read_tensors(path, "block", BLOCK_VERSION, BlockHeader)
        except TablanetteError:
            return None
        return arrays if header == self._header(block) else None

    def read_back(self, block: Block) -> Tensors:
        """A block that this command has written or reused."""
        return read_tensors(self._path(block), "block", BLOCK_VERSION, BlockHeader)[1]

    def write(self, block: Block, arrays: Tensors) -> None:
        path = self._path(block)
        path.parent.mkdir(exist_ok=True)
        write_tensors(path, "block", BLOCK_VERSION, self._header(block), arrays)

    def _is_vouched_for(self, block: Block) -> bool:
        return None not in (self._entrants[block.agent].key, self._entrants[block.opponent].key)

    def _header(self, block: Block) -> BlockHeader:
        agent, opponent = self._entrants[block.agent], self._entrants[block.opponent]
        pairing = {
            "rules": dataclasses.asdict(self._setting.rules),
            "seed": self._setting.seed,
            "decks": self._setting.decks,
            "agent": agent.key or f"unversioned {agent.name}",
            "opponent": opponent.key or f"unversioned {opponent.name}",
            "whole_match": block.whole_match,
        }
        return BlockHeader(pairing=pairing, first=block.first, decks=block.decks)

    def _path(self, block: Block) -> Path:
        text = json.dumps([BLOCK_VERSION, self._header(block).pairing], sort_keys=True)
        pairing = hashlib.sha256(text.encode()).hexdigest()[:24]
        return self._folder / pairing / f"{block.first}+{block.decks}.safetensors"
