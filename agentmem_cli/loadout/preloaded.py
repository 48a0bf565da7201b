"""What a client puts into the context by itself, and so is never given again: its instruction files and skills."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.capture import includes
from agentmem_cli.clients.protocol import Client
from agentmem_cli.loadout.already_given import plain_words
from agentmem_cli.workspace import limits, projects
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.user import read_settings

MOST_FILES = 200

_STATEMENT_END = re.compile(r"\n[ \t]*+(?:\n|[-*+] |\d++\. )|^#.*+$|(?<=[.!?])\s", re.M)
_LIST_NUMBER = re.compile(r"^[ \t]*+\d++\. ", re.M)
_CITATION = re.compile(r"\[(?:[\w.-]++/)?atom-[^\]\n]*+\]")


@dataclass(frozen=True)
class Preloaded:
    files: set[str] = field(default_factory=set)
    skills: set[str] = field(default_factory=set)
    statements: set[str] = field(default_factory=set)

    def has(self, asset: Asset, root: Path) -> bool:
        """`root` is the workspace, whose own MEMORY.md may be a client's instruction file."""
        if asset.kind == "skill":
            return asset.name in self.skills
        if asset.kind == "atom":
            return self.says(asset.text)
        return str(asset.fields.get("imported_from")) in self.files or (root / asset.path).as_posix() in self.files

    def says(self, text: str) -> bool:
        """Only whole sentences count: "Use npm." is also a part of "Never use npm."."""
        if not self.statements:
            return False
        own = _statements(text)
        return bool(own) and own <= self.statements


def preloaded_by(client: Client | None, folder: Path | None) -> Preloaded:
    """For a client that was started in this folder."""
    if client is None or folder is None:
        return Preloaded()
    folder = folder.resolve()
    top = projects.checkout_of(folder) or folder
    folders = [above for above in (folder, *folder.parents) if above.is_relative_to(top)]
    texts = _read_all(client.loaded_instructions(folders), client.includes_files)
    return Preloaded(
        files={file.as_posix() for file in texts},
        skills={file.parent.name for skills in client.loaded_skills(folders) for file in skills.glob("*/SKILL.md")},
        statements={statement for text in texts.values() for statement in _statements(text)},
    )


def _read_all(places: list[Path], follows_includes: bool) -> dict[Path, str]:
    texts: dict[Path, str] = {}
    pending = list(places)
    while pending and len(texts) < MOST_FILES:
        # What cannot be read is not loaded by the client either.
        with suppress(OSError, RuntimeError):
            place = pending.pop(0).expanduser().resolve()
            if place.is_dir():
                pending += sorted(file for file in place.rglob("*.md") if file.is_file())
            elif place not in texts and place.is_file() and place.stat().st_size <= limits.FILE_BYTES:
                texts[place] = read_settings(place)
                names = includes.names_in(texts[place]) if follows_includes else []
                pending += [place.parent / Path(name).expanduser() for name in names]
    return texts


def _statements(text: str) -> set[str]:
    """The words of each sentence or list item, however it is wrapped or marked up."""
    parts = _STATEMENT_END.split(_CITATION.sub("", _LIST_NUMBER.sub("- ", text)))
    return set(filter(None, map(plain_words, parts)))
