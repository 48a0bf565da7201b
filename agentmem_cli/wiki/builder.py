"""Adding and removing documents: the slow work first, then one commit."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.errors import NotFoundError
from agentmem_cli.index.view import View
from agentmem_cli.wiki import merge, records, source_files, topics
from agentmem_cli.wiki.formats import Document, UnreadableError
from agentmem_cli.wiki.pages import Draft, Drafter
from agentmem_cli.wiki.records import Circle, Places, Record, page_path
from agentmem_cli.workspace import assets, frontmatter, ledger
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.progress import Progress


@dataclass
class WikiReport:
    documents: int = 0  # that were read, changed or not
    added: list[str] = field(default_factory=list)  # these five are pages' paths
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # the source and a person changed the same place
    kept: list[str] = field(default_factory=list)  # their source is gone, but they were edited by hand
    skipped: dict[str, list[str]] = field(default_factory=dict)  # a reason, to the documents
    pending: int = 0  # documents that the LLM has yet to read


class Builder:
    """One run. The caller holds the wiki's lock, so that the records do not change under it."""

    def __init__(self, view: View) -> None:
        self._view, self._workspace = view, view.workspace
        self._records, self._places = records.readable_records(view), Places.load(view.workspace)
        self._saved = {record.id: record.dumped() for record in self._records.values()}
        self._gone: set[str] = set()
        self._read: list[Record] = []
        self.report = WikiReport()

    def gather(self, paths: Sequence[Path], progress: Progress | None) -> None:
        """With no paths: all that was added before, each folder in the project that it was added in."""
        wanted = dict.fromkeys(paths, self._view.project) or self._added_before()
        found: dict[str, tuple[source_files.Found, str]] = {}
        for path, project in wanted.items():
            here = [
                document for document in source_files.documents_at(self._view, path) if os.path.lexists(document.file)
            ]
            found |= {document.id: (document, project) for document in here}
            before = {record.id for record in self._under(path)}
            if not before and not os.path.lexists(path):
                raise NotFoundError(f"{path} does not exist")
            self._gone |= before - {document.id for document in here}
            if path.is_dir() and not self._view.viewer.named_agent:
                self._places.folders.setdefault(str(path), project)
        self._gone -= found.keys()
        for done, (document, project) in enumerate(found.values(), 1):
            self._take(document, project)
            if progress:
                progress(done, len(found))

    def remove(self, source: str) -> None:
        """By path, or by a name that `wiki list` shows, or the folder of such names."""
        path, name = Path(source).expanduser().resolve(), source.removeprefix("./").rstrip("/")
        named = [record for record in self._documents() if f"{record.name}/".startswith(f"{name}/")]
        if not (chosen := self._under(path) or named):
            raise NotFoundError(f"no document was added from {source!r}: `agentmem wiki list` shows them")
        self._gone |= {record.id for record in chosen}
        remaining = [file for r in self._documents() if (file := self._places.file_of(r))]
        for folder in [f for f in self._places.folders if not any(file.is_relative_to(f) for file in remaining)]:
            del self._places.folders[folder]

    def consult(self, editor: topics.Editor) -> None:
        for record in self._read:
            if record.topics_hash != record.hash and (document := self._document_of(record)):
                known = [topic.name for topic in topics.topics_of(self._documents(record.circle)).values()]
                if (notes := editor.find(record.name, document.markdown, known)) is not None:
                    record.topics, record.topics_hash = notes, record.hash
        self.report.pending = sum(record.topics_hash != record.hash for record in self._read)
        for circle in {record.circle for record in self._read}:
            shared = self._shared(circle)
            for topic in topics.topics_of(self._documents(circle)).values():
                is_merged = any(note["basis"] == topic.basis for note in shared.topics)
                if len(topic.notes) > 1 and not is_merged and (text := editor.merge(topic)):
                    shared.topics.append({"basis": topic.basis, "text": text})

    def write(self, message: str) -> WikiReport:
        self._note_deletions()
        touched = [r for r in self._records.values() if r.id in self._gone or r.dumped() != self._saved.get(r.id)]
        if circles := sorted({record.circle for record in touched}):
            taken = {file.stem.lower() for file in (self._workspace.root / records.PAGES).rglob("*.md")}
            taken.update(name for record in self._records.values() for name in record.written)
            drafts = [draft for circle in circles for draft in self._drafts(circle, taken)]
            with self._workspace.change(message) as change:
                forgotten = ledger.forgotten(self._workspace.root)
                for draft in drafts:
                    if ledger.fingerprint(page_path(draft.name).removesuffix(".md")) not in forgotten:
                        self._write_page(change, draft)
                for record in [record for record in self._records.values() if record.circle in circles]:
                    self._write_record(change, record)
        self._places.save(self._workspace)
        return self.report

    def _added_before(self) -> dict[Path, str]:
        """Without a folder that is missing as a whole, which may be a disk that is not mounted."""
        is_own = not self._view.viewer.named_agent
        folders = {Path(folder): project for folder, project in self._places.folders.items() if is_own}
        files = [file for record in self._own() if (file := self._places.file_of(record))]
        single = [file for file in files if file.parent.exists() and not any(map(file.is_relative_to, folders))]
        return {folder: project for folder, project in folders.items() if folder.exists()} | dict.fromkeys(single, "")

    def _take(self, found: source_files.Found, project: str) -> None:
        viewer = self._view.viewer
        record = self._records.get(found.id) or Record(found.id, viewer.user, viewer.named_agent, project, found.name)
        try:
            content_hash, data = source_files.read(self._view, found.file)
            if content_hash != record.hash:
                source_files.converted(self._workspace, record.name, content_hash, data)
                source_files.discard(self._workspace, record)
        except UnreadableError as reason:  # what it gave before stays
            self.report.skipped.setdefault(str(reason), []).append(found.name)
            return
        record.hash = content_hash
        self._records[record.id], self._places.files[record.id] = record, str(found.file)
        self._read.append(record)
        self.report.documents += 1

    def _note_deletions(self) -> None:
        """What the LLM wrote on a deleted topic goes too: the page may have been forgotten."""
        for record in self._records.values():
            record.deleted = [name for name in record.written if not (self._workspace.root / page_path(name)).exists()]
        for record in self._documents():
            shared = self._records.get(records.shared_record(record.circle).id)
            for note in record.topics:
                if shared and shared.pages.get(topics.key_of(note["name"])) in shared.deleted:
                    note["text"] = ""

    def _drafts(self, circle: Circle, taken: set[str]) -> Iterable[Draft]:
        shared, documents = self._shared(circle), self._documents(circle)
        current = {topic.basis for topic in topics.topics_of(documents).values()}
        shared.topics = [note for note in shared.topics if note["basis"] in current]
        at_hand = [(record, self._document_of(record)) for record in documents]
        return list(Drafter(shared, taken).drafts(at_hand))

    def _write_page(self, change: Change, draft: Draft) -> None:
        path, record = page_path(draft.name), draft.record
        before, text = record.written.get(draft.name), change.read(path)
        record.written[draft.name] = merge.hashes(draft.body)
        cited = {"sources": [name for name, _ in draft.cited], "source_hashes": [value for _, value in draft.cited]}
        if before is None and text is None:
            circle = record.circle._asdict()
            fields = self._view.actor.new_fields("", "wiki", type=draft.type, **circle, **cited)
            change.write(path, frontmatter.compose(fields, draft.body))
            self.report.added.append(path)
        elif text is not None:
            page = assets.parse(path, text, self._workspace.owner)
            is_new = before != record.written[draft.name]
            # A section that is the same goes on citing the version that it came from, so that its file stays untouched.
            if not is_new and (draft.type == "section" or page.list_field("source_hashes") == cited["source_hashes"]):
                return
            if page.problem:
                record.written[draft.name], record.hash = before or "", ""  # so that the next run tries again
                self.report.skipped.setdefault("a page with broken frontmatter", []).append(page.problem)
                return
            body = merge.merged(before or "", page.text, draft.body)
            change.edit(path, {name: value or None for name, value in cited.items()}, body)
            self.report.updated.append(path)
            if body.count(merge.CONFLICT) > page.text.count(merge.CONFLICT):
                self.report.conflicts.append(path)

    def _write_record(self, change: Change, record: Record) -> None:
        if record.id in self._gone:
            record.pages = {}
        for name in sorted(record.written.keys() - record.pages.values()):
            path, before = page_path(name), record.written.pop(name)
            if (text := change.read(path)) is not None:
                is_edited = merge.hashes(frontmatter.split(text).body) != before
                (self.report.kept if is_edited else self.report.removed).append(path)
                if not is_edited:
                    change.delete(path)
        record.deleted = [name for name in record.deleted if name in record.written]
        if record.pages:
            change.write(record.path, record.dumped())
        else:
            change.delete(record.path)
            source_files.discard(self._workspace, record)
            self._places.files.pop(record.id, None)

    def _documents(self, circle: Circle | None = None) -> list[Record]:
        found = [r for r in self._records.values() if r.name and r.id not in self._gone and circle in (None, r.circle)]
        return sorted(found, key=lambda record: (record.name.count("/"), record.name))

    def _own(self) -> list[Record]:
        return [record for record in self._documents() if record.agent == self._view.viewer.named_agent]

    def _under(self, path: Path) -> list[Record]:
        return [
            record for record in self._own() if (file := self._places.file_of(record)) and file.is_relative_to(path)
        ]

    def _shared(self, circle: Circle) -> Record:
        record = records.shared_record(circle)
        return self._records.setdefault(record.id, record)

    def _document_of(self, record: Record) -> Document | None:
        return source_files.document_of(self._view, record, self._places.file_of(record))
