"""What the wiki was made from: a record per document, committed beside the pages.

A record may come from someone else's clone, so it must not make us read a file. `Locations`, in the user's own state
folder, says where the documents are.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.index.view import View
from agentmem_cli.workspace import kinds, layout
from agentmem_cli.workspace.access import Audience, may_read
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest

PAGES = kinds.FOLDERS["wiki"]
FOLDER = f"{PAGES}/.sources"


class PageGroup(NamedTuple):
    """The pages that have the same readers. They link only to each other, and share an index and topics."""

    owner: str
    agent: str
    project: str


@dataclass
class SourceRecord:
    id: str
    owner: str
    agent: str
    project: str
    name: str = ""  # the document's; "" in the record of a group's index and topics
    hash: str = ""
    title: str = ""
    pages: dict[str, str] = field(default_factory=dict)  # each page's name, by its section's key
    written: dict[str, str] = field(default_factory=dict)  # the hashes of a page's generated lines, by its name
    deleted: list[str] = field(default_factory=list)  # pages that a person removed, which do not come back
    topics: list[dict[str, str]] = field(default_factory=list)  # what an LLM found
    topics_hash: str = ""  # of the version of the document that the LLM read

    @property
    def group(self) -> PageGroup:
        return PageGroup(self.owner, self.agent, self.project)

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.id}.json"

    def as_text(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n"


def group_record(group: PageGroup) -> SourceRecord:
    """An empty record for the pages that belong to no one document: the index and the topics."""
    return SourceRecord(digest("shared", *group), *group)


def page_path(name: str) -> str:
    return layout.path_for("wiki", name)


def readable_records(view: View) -> dict[str, SourceRecord]:
    found = {}
    for file in sorted((view.workspace.root / FOLDER).glob("*.json")):
        try:
            record = SourceRecord(**json.loads(file.read_bytes()) | {"id": file.stem})
        except (ValueError, TypeError):
            raise BrokenFileError(f"{FOLDER}/{file.name}", 1, "damaged: restore it from git, or delete it") from None
        if may_read(view.viewer, Audience("", record.owner, agent=record.agent)):
            found[record.id] = record
    return found


class Locations(NamedTuple):
    """Where this user's documents are."""

    files: dict[str, str]  # by record id
    folders: dict[str, str]  # each folder that was added whole, and the project that it was added in

    @classmethod
    def load(cls, workspace: Workspace) -> "Locations":
        state = read_state(workspace.state / "wiki.json")
        return cls(state.get("files", {}), state.get("folders", {}))

    def file_of(self, record: SourceRecord) -> Path | None:
        return Path(self.files[record.id]) if record.id in self.files else None

    def save(self, workspace: Workspace) -> None:
        write_state(workspace.state / "wiki.json", self._asdict())
