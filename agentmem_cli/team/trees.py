"""A team's repository at one commit, held in memory. Proposals are built and checked here, never in a work tree."""

import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import assets, layout, limits, roster
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.git_history import History
from agentmem_cli.workspace.roster import ROSTER, Roster
from agentmem_cli.workspace.text import decode_text

PLAIN, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"


@dataclass(frozen=True, slots=True)
class File:
    data: bytes
    mode: str = PLAIN
    too_large: bool = False  # Then it was not read, and `data` holds at most its blob id.
    blob: str = field(default="", compare=False)

    @property
    def is_regular(self) -> bool:
        return self.mode in (PLAIN, EXECUTABLE) and not self.too_large

    @property
    def is_binary(self) -> bool:
        return "\0" in decode_text(self.data[:8000])

    @classmethod
    def at(cls, path: Path) -> "File":
        if path.is_symlink():
            return cls(os.fsencode(os.readlink(path)), LINK)
        if path.is_dir():
            return cls(b"", SUBMODULE)
        status = path.stat()
        mode = EXECUTABLE if status.st_mode & 0o100 and os.name != "nt" else PLAIN
        if status.st_size > limits.FILE_BYTES:
            return cls(b"", mode, too_large=True)
        return cls(path.read_bytes(), mode)


Edits = dict[str, File | None]  # by path; None removes the file


@dataclass(frozen=True)
class Tree:
    team: str
    files: Mapping[str, File] = field(default_factory=dict)
    in_repo: bool = False  # It is a folder of a code repository, and so has no roster.

    @cached_property
    def assets(self) -> dict[str, Asset]:
        """By their path in the repository."""
        return {path: asset for path in self.files if (asset := self.asset(path))}

    @cached_property
    def paths(self) -> dict[str, str]:
        """The path of each asset, by id."""
        return {asset.id: path for path, asset in self.assets.items()}

    @cached_property
    def current(self) -> list[Asset]:
        """The assets that are no drafts, and have not been retired or superseded. Some may have expired."""
        everything = self.assets.values()
        superseded = {name for asset in everything if asset.status != "draft" for name in asset.supersedes}
        return [asset for asset in everything if asset.status not in assets.NOT_CURRENT and asset.id not in superseded]

    @cached_property
    def roster(self) -> Roster:
        """A team whose roster is missing or broken has no members."""
        try:
            return roster.parse(self.text(ROSTER))
        except BrokenFileError:
            return Roster()

    def asset(self, path: str) -> Asset | None:
        file = self.files.get(path)
        if file is None or not file.is_regular or not is_asset(path):
            return None
        return _parsed(f"{layout.TEAMS}/{self.team}/{path}" if self.team else path, file.data)

    def named(self, asset_id: str) -> Asset | None:
        return self.assets.get(self.paths.get(asset_id.removeprefix(f"{self.team}/"), ""))

    def text(self, path: str) -> str:
        file = self.files.get(path)
        return decode_text(file.data) if file and file.is_regular else ""

    def skill_of(self, path: str) -> Asset | None:
        """The skill whose folder holds this file."""
        return self.asset("/".join([*path.split("/")[:2], "SKILL.md"])) if path.startswith("skills/") else None

    def files_of(self, path: str) -> dict[str, File]:
        """An asset's file, and for a skill the rest of its folder."""
        if layout.kind_of(path) != "skill":
            return {path: self.files[path]} if path in self.files else {}
        return {name: file for name, file in self.files.items() if name.startswith(posixpath.dirname(path) + "/")}

    def edited(self, edits: Mapping[str, File | None]) -> "Tree":
        return replace(self, files={path: file for path, file in {**self.files, **edits}.items() if file})

    def edits_to(self, other: "Tree") -> Edits:
        paths = sorted({*self.files, *other.files})
        return {path: other.files.get(path) for path in paths if self.files.get(path) != other.files.get(path)}


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def is_asset(path: str) -> bool:
    return is_markdown(path) and "/." not in f"/{path}" and layout.is_memory(f"{layout.TEAMS}/team/{path}")


def repo_path(asset: Asset) -> str:
    """An asset's path in its own repository."""
    return layout.team_of(asset.path)[1]


@lru_cache(maxsize=20_000)
def _parsed(path: str, data: bytes) -> Asset:
    return assets.parse(path, decode_text(data), "")


class TreeReader:
    """Reads trees from git's objects. A file that several trees share is read once."""

    def __init__(self, history: History, team: str) -> None:
        self._history, self._team = history, team
        self._blobs: dict[str, bytes] = {}

    def __call__(self, revision: str, *only: str) -> Tree:
        entries = self._history.tree(revision, *only)
        wanted = {blob for mode, blob, size in entries.values() if mode != SUBMODULE and size <= limits.FILE_BYTES}
        if unread := wanted - self._blobs.keys():
            self._blobs |= self._history.blobs(unread)
        files = {
            path: File(self._blobs.get(blob, blob.encode()), mode, size > limits.FILE_BYTES, blob)
            for path, (mode, blob, size) in entries.items()
        }
        return Tree(self._team, files)
