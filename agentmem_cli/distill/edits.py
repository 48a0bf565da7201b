"""What a run is about to do to one atom or procedure: make it, or set some of its fields."""

import dataclasses
from collections.abc import Mapping

from agentmem_cli.distill.candidates import Candidate
from agentmem_cli.workspace import assets, frontmatter, ledger
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import today

MOST_SOURCES = 20


@dataclasses.dataclass(eq=False)
class Edit:
    asset: Asset
    is_new: bool = False
    changes: dict[str, object] = dataclasses.field(default_factory=dict)  # None removes a field

    def field(self, name: str) -> object:
        return self.changes.get(name, self.asset.fields.get(name))

    @property
    def status(self) -> str:
        return str(self.changes.get("status", self.asset.status))

    @property
    def last_said(self) -> str:
        return str(self.field("last_said") or self.asset.date)

    def listed(self, name: str) -> list[str]:
        changed = self.changes.get(name)
        return changed if isinstance(changed, list) else self.asset.list_field(name)

    def add(self, name: str, *entries: str) -> None:
        """Add to a field that is a list."""
        extended = list(dict.fromkeys([*self.listed(name), *entries]))
        if extended != self.listed(name):
            self.changes[name] = extended

    def add_source(self, citation: str) -> None:
        if len(self.listed("sources")) < MOST_SOURCES:
            self.add("sources", citation)

    def make_draft(self, doubt: str) -> None:
        self.changes |= {"status": "draft", "doubt": doubt}

    def make_current(self) -> None:
        self.changes |= {"status": "active", "doubt": None}

    def archive(self, reason: str) -> None:
        """Unlike a person's retiring, this does not stop the same thing from being distilled again."""
        self.changes |= {"status": "archived", "retired": today(), "retired_because": reason, "retired_by": "distill"}
        self.changes["supersedes"] = None

    def supersede(self, older: "Edit") -> None:
        older.changes["status"] = "superseded"
        self.add("supersedes", older.asset.id)

    def propose_to_supersede(self, older: "Edit") -> None:
        """It takes effect if a person approves this one."""
        self.make_draft(f"it may contradict {older.asset.id}")
        self.add("conflicts", older.asset.id)
        self.add("supersedes", older.asset.id)


def new_asset(path: str, fields: Mapping[str, object], body: str) -> Asset:
    filled = {name: value for name, value in fields.items() if value}
    return assets.parse(path, frontmatter.compose(filled, body), str(fields["owner"]))


def atom_id(citation: str, project: str, text: str) -> str:
    """The same in every clone, so that two machines which distill one conversation make one atom."""
    path, _, anchor = citation.partition("#")
    place = path if anchor.startswith("L") else citation  # a line's number moves when a log is edited
    return assets.new_id("atom", place, project, ledger.fingerprint(text))


def new_atom(candidate: Candidate) -> Edit:
    source = candidate.source
    name = atom_id(candidate.citations[0], source.project, candidate.text)
    fields = {
        "id": name,
        "kind": "atom",
        "type": candidate.type,
        "owner": source.asset.owner,
        "agent": source.asset.agent,
        "project": source.project,
        "task": source.task,
        "version": 1,
        "status": "draft" if candidate.doubt else "active",
        "visibility": "private",
        "date": source.day_of(candidate.turns[0]),
        "tags": list(source.tags),
        "sources": candidate.citations,
        "evidence": candidate.evidence,
        "extractor": candidate.extractor,
        "topic": candidate.topic,
        "last_said": candidate.time,
        "doubt": candidate.doubt,
    }
    return Edit(new_asset(assets.atom_path(name, candidate.text), fields, candidate.text), is_new=True)


def is_unreviewed(atom: Asset) -> bool:
    """Whether distilling made this atom, and its fields and text show no sign of a person."""
    if atom.team or atom.problem or atom.pinned or atom.visibility != "private" or not atom.sources:
        return False
    if any(atom.fields.get(name) for name in ("approved", "verified", "guard", "shared", "keep_private", "expires")):
        return False
    project = str(atom.fields.get("project") or "").strip()  # as it was called then
    return atom.id == atom_id(atom.sources[0], project, atom.text)  # the id is a hash of the original text
