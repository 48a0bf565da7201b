"""Adding and removing documents. The slow work comes first, so that the workspace is locked only for the commit."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.errors import NotFoundError
from agentmem_cli.index.view import View
from agentmem_cli.wiki import merge, records, source_files, topics
from agentmem_cli.wiki.formats import Document, UnreadableError
from agentmem_cli.wiki.pages import GeneratedPage, PageGenerator
from agentmem_cli.wiki.records import Locations, PageGroup, SourceRecord, page_path
from agentmem_cli.wiki.source_files import SourceFile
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
    skipped: dict[str, list[str]] = field(default_factory=dict)  # documents, by the reason
    pending: int = 0  # documents that the LLM has yet to read


class Builder:
    """One run. The caller holds the wiki's lock, so that the records do not change under it."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._workspace = view.workspace
        self._records = records.readable_records(view)
        self._locations = Locations.load(view.workspace)
        self._saved = {record.id: record.as_text() for record in self._records.values()}
        self._gone: set[str] = set()  # the ids of the records whose documents leave the wiki
        self._read: list[SourceRecord] = []
        self.report = WikiReport()

    def add(self, paths: Sequence[Path], progress: Progress | None) -> None:
        """With no paths, everything that was added before is read again."""
        projects_by_path = dict.fromkeys(paths, self._view.project) or self._added_before()
        found: dict[str, tuple[SourceFile, str]] = {}
        for path, project in projects_by_path.items():
            known_ids = {record.id for record in self._documents_under(path)}
            if not known_ids and not os.path.lexists(path):
                raise NotFoundError(f"{path} does not exist")
            id_by_file = {self._locations.file_of(record): record.id for record in self._documents_under(path)}
            self._gone |= known_ids
            for source in source_files.documents_at(self._view, path):
                if os.path.lexists(source.file):
                    source_id = id_by_file.get(source.file, source.id)  # it keeps its id if its project is renamed
                    found[source_id] = (source._replace(id=source_id), project)
            if path.is_dir() and not self._view.viewer.named_agent:
                self._locations.folders.setdefault(str(path), project)
        self._gone -= found.keys()
        for done, (source, project) in enumerate(found.values(), 1):
            self._read_source(source, project)
            if progress:
                progress(done, len(found))

    def remove(self, source: str) -> None:
        """By path, or by a name that `wiki list` shows, or the folder of such names."""
        name = source.removeprefix("./").rstrip("/")
        named = [record for record in self._documents() if f"{record.name}/".startswith(f"{name}/")]
        chosen = self._documents_under(Path(source).expanduser().resolve()) or named
        if not chosen:
            raise NotFoundError(f"no document was added from {source!r}: `agentmem wiki list` shows them")
        self._gone |= {record.id for record in chosen}
        remaining = self._files_of(self._documents())
        for folder in list(self._locations.folders):
            if not any(file.is_relative_to(folder) for file in remaining):
                del self._locations.folders[folder]

    def find_topics(self, writer: topics.TopicWriter) -> None:
        """Have the LLM read each new or changed document, and then merge what several say about one topic."""
        for record in self._read:
            if record.topics_hash != record.hash and (document := self._converted(record)):
                known = [topic.name for topic in topics.topics_of(self._documents(record.group)).values()]
                notes = writer.find(record.name, document.markdown, known)
                if notes is not None:
                    record.topics = notes
                    record.topics_hash = record.hash
        self.report.pending = sum(record.topics_hash != record.hash for record in self._read)
        for group in {record.group for record in self._read}:
            merged = self._group_record(group).topics
            for topic in topics.topics_of(self._documents(group)).values():
                is_merged = any(note["basis"] == topic.basis for note in merged)
                if len(topic.notes) > 1 and not is_merged and (text := writer.merge(topic)):
                    merged.append({"basis": topic.basis, "text": text})

    def write(self, message: str) -> WikiReport:
        self._note_deletions()
        groups = sorted({record.group for record in self._records.values() if self._has_changed(record)})
        if groups:
            taken = {file.stem.lower() for file in (self._workspace.root / records.PAGES).rglob("*.md")}
            taken.update(name for record in self._records.values() for name in record.written)
            pages = [page for group in groups for page in self._generate(group, taken)]
            with self._workspace.change(message) as change:
                forgotten = ledger.forgotten(self._workspace.root)
                for page in pages:
                    if ledger.fingerprint(page_path(page.name).removesuffix(".md")) not in forgotten:
                        self._write_page(change, page)
                for record in self._records.values():
                    if record.group in groups:
                        self._write_record(change, record)
        self._locations.save(self._workspace)
        return self.report

    def _has_changed(self, record: SourceRecord) -> bool:
        return record.id in self._gone or record.as_text() != self._saved.get(record.id)

    def _added_before(self) -> dict[Path, str]:
        """Each path with its project. A missing folder is left out: it may be on a disk that is not mounted."""
        folders = {}
        if not self._view.viewer.named_agent:
            folders = {Path(folder): project for folder, project in self._locations.folders.items()}
        added = {folder: project for folder, project in folders.items() if folder.exists()}
        for file in self._files_of(self._own_documents()):
            if file.parent.exists() and not any(map(file.is_relative_to, folders)):
                added[file] = ""
        return added

    def _as_recorded(self, project: str) -> str:
        """A project's pages stay one group, under the name that it had when the first was added."""
        present_name = self._workspace.present_name
        recorded = sorted({record.project for record in self._records.values()})
        return next((name for name in recorded if present_name(name) == present_name(project)), project)

    def _read_source(self, found: SourceFile, project: str) -> None:
        viewer = self._view.viewer
        record = self._records.get(found.id) or SourceRecord(
            found.id, viewer.user, viewer.named_agent, self._as_recorded(project), found.name
        )
        try:
            content_hash, data = source_files.read(self._view, found.file)
            if content_hash != record.hash:
                source_files.converted(self._workspace, record.name, content_hash, data)
                source_files.discard(self._workspace, record)
        except UnreadableError as reason:  # the pages from its last readable version stay
            self.report.skipped.setdefault(str(reason), []).append(found.name)
            return
        record.hash = content_hash
        self._records[record.id] = record
        self._locations.files[record.id] = str(found.file)
        self._read.append(record)
        self.report.documents += 1

    def _note_deletions(self) -> None:
        """Note the pages that a person deleted. The LLM's notes on such a topic go too, in case it was forgotten."""
        for record in self._records.values():
            record.deleted = [name for name in record.written if not (self._workspace.root / page_path(name)).exists()]
        for record in self._documents():
            shared = self._records.get(records.group_record(record.group).id)
            for note in record.topics:
                if shared and shared.pages.get(topics.key_of(note["name"])) in shared.deleted:
                    note["text"] = ""

    def _generate(self, group: PageGroup, taken: set[str]) -> Iterable[GeneratedPage]:
        shared, documents = self._group_record(group), self._documents(group)
        current = {topic.basis for topic in topics.topics_of(documents).values()}
        shared.topics = [note for note in shared.topics if note["basis"] in current]
        return PageGenerator(shared, taken).pages([(record, self._converted(record)) for record in documents])

    def _write_page(self, change: Change, page: GeneratedPage) -> None:
        path, record = page_path(page.name), page.record
        old_hashes, text = record.written.get(page.name), change.read(path)
        record.written[page.name] = merge.hashes(page.body)
        cited = {"sources": [name for name, _ in page.cited], "source_hashes": [value for _, value in page.cited]}
        if text is None:
            if old_hashes is None:  # otherwise a person deleted the page, and it stays deleted
                fields = self._view.actor.new_fields("", "wiki", type=page.type, **record.group._asdict(), **cited)
                change.write(path, frontmatter.compose(fields, page.body))
                self.report.added.append(path)
            return
        saved = assets.parse(path, text, self._workspace.owner)
        # An unchanged section goes on citing the version that it came from, so that its file stays untouched.
        is_citation_fine = page.type == "section" or saved.list_field("source_hashes") == cited["source_hashes"]
        if old_hashes == record.written[page.name] and is_citation_fine:
            return
        if saved.problem:
            record.written[page.name] = old_hashes or ""
            record.hash = ""  # so that the next run tries again
            self.report.skipped.setdefault("a page with broken frontmatter", []).append(saved.problem)
            return
        body = merge.merged(old_hashes or "", saved.text, page.body)
        change.edit(path, {name: value or None for name, value in cited.items()}, body)
        self.report.updated.append(path)
        if body.count(merge.CONFLICT) > saved.text.count(merge.CONFLICT):
            self.report.conflicts.append(path)

    def _write_record(self, change: Change, record: SourceRecord) -> None:
        if record.id in self._gone:
            record.pages = {}
        for name in sorted(record.written.keys() - record.pages.values()):
            path, old_hashes = page_path(name), record.written.pop(name)
            text = change.read(path)
            if text is None:
                continue
            is_pinned = assets.parse(path, text, self._workspace.owner).pinned
            if merge.hashes(frontmatter.split(text).body) == old_hashes and not is_pinned:
                change.delete(path)
                self.report.removed.append(path)
            else:
                self.report.kept.append(path)
        record.deleted = [name for name in record.deleted if name in record.written]
        if record.pages:
            change.write(record.path, record.as_text())
        else:
            change.delete(record.path)
            source_files.discard(self._workspace, record)
            self._locations.files.pop(record.id, None)

    def _documents(self, group: PageGroup | None = None) -> list[SourceRecord]:
        documents = [record for record in self._records.values() if record.name and record.id not in self._gone]
        if group:
            documents = [record for record in documents if record.group == group]
        return sorted(documents, key=lambda record: (record.name.count("/"), record.name))

    def _own_documents(self) -> list[SourceRecord]:
        return [record for record in self._documents() if record.agent == self._view.viewer.named_agent]

    def _documents_under(self, path: Path) -> list[SourceRecord]:
        located = ((record, self._locations.file_of(record)) for record in self._own_documents())
        return [record for record, file in located if file and file.is_relative_to(path)]

    def _files_of(self, documents: list[SourceRecord]) -> list[Path]:
        return list(filter(None, map(self._locations.file_of, documents)))

    def _group_record(self, group: PageGroup) -> SourceRecord:
        record = records.group_record(group)
        return self._records.setdefault(record.id, record)

    def _converted(self, record: SourceRecord) -> Document | None:
        return source_files.document_of(self._view, record, self._locations.file_of(record))
