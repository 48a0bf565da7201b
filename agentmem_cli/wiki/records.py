"""What the wiki was made from: a record per document, committed beside the pages.

A record may have been cloned, so it never says where a file is. Only the user's own state does.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.index.view import View
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.access import Audience, may_read
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest

PAGES = layout.FOLDERS["wiki"]
FOLDER = f"{PAGES}/.sources"


class Circle(NamedTuple):
    """Documents with the same readers. Only they link to each other, and share an index and topics."""

    owner: str
    agent: str
    project: str


@dataclass
class Record:
    id: str
    owner: str
    agent: str
    project: str
    name: str = ""  # the document's; "" in the record of a circle's index and topics
    hash: str = ""
    title: str = ""
    pages: dict[str, str] = field(default_factory=dict)  # a section's key, to its page's name
    written: dict[str, str] = field(default_factory=dict)  # a page's name, to the hashes of its generated lines
    deleted: list[str] = field(default_factory=list)  # pages that a person removed, which do not come back
    topics: list[dict[str, str]] = field(default_factory=list)  # what an LLM found
    topics_hash: str = ""  # of the version in which it found them

    @property
    def circle(self) -> Circle:
        return Circle(self.owner, self.agent, self.project)

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.id}.json"

    def dumped(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n"


def shared_record(circle: Circle) -> Record:
    return Record(digest("shared", *circle), *circle)


def page_path(name: str) -> str:
    return layout.path_for("wiki", name)


def readable_records(view: View) -> dict[str, Record]:
    found = {}
    for file in sorted((view.workspace.root / FOLDER).glob("*.json")):
        try:
            record = Record(**json.loads(file.read_bytes()) | {"id": file.stem})
        except (ValueError, TypeError):
            raise BrokenFileError(f"{FOLDER}/{file.name}", 1, "damaged: restore it from git, or delete it") from None
        if may_read(view.viewer, Audience("", record.owner, agent=record.agent)):
            found[record.id] = record
    return found


class Places(NamedTuple):
    """Where this user's documents are."""

    files: dict[str, str]  # by record id
    folders: dict[str, str]  # that were added whole, each to the project that it was added in

    @classmethod
    def load(cls, workspace: Workspace) -> "Places":
        state = read_state(workspace.state / "wiki.json")
        return cls(state.get("files", {}), state.get("folders", {}))

    def file_of(self, record: Record) -> Path | None:
        return Path(self.files[record.id]) if record.id in self.files else None

    def save(self, workspace: Workspace) -> None:
        write_state(workspace.state / "wiki.json", self._asdict())
