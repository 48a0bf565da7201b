"""Generating the pages of a group of documents: sections, topics and an index. Hand edits are merged in later."""

import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import chain, count, groupby
from typing import NamedTuple

from agentmem_cli.errors import UsageError
from agentmem_cli.wiki import markup
from agentmem_cli.wiki.formats import Document
from agentmem_cli.wiki.linker import Linker, LinkTarget
from agentmem_cli.wiki.outline import Section, outline
from agentmem_cli.wiki.records import SourceRecord, page_path
from agentmem_cli.wiki.topics import Topic, topics_of
from agentmem_cli.workspace.text import slug

INDEX = "index"
_APOSTROPHE = re.compile("['’]")


class GeneratedPage(NamedTuple):
    record: SourceRecord
    name: str
    type: str  # document, section, concept, entity or index
    body: str
    cited: list[tuple[str, str]]  # each source's name and hash


class PageGenerator:
    """It also names each new page, and notes the name in the records. A page never changes its name."""

    def __init__(self, shared: SourceRecord, taken: set[str]) -> None:
        self._shared, self._taken = shared, taken
        self._linker = Linker()
        self._deleted: set[str] = set()

    def pages(self, documents: list[tuple[SourceRecord, Document | None]]) -> Iterator[GeneratedPage]:
        """A document that is None is not on this machine. It keeps its pages as they are, and can be linked to."""
        records = [record for record, _ in documents]
        self._deleted = {name for record in (self._shared, *records) for name in record.deleted}
        outlines = {record.id: outline(record.name, document) for record, document in documents if document}
        topics = topics_of(records)

        # The index has the first choice of names, then the documents, and then the topics.
        group_name = slug(self._shared.agent or posixpath.basename(self._shared.project))
        wanted = {INDEX: [INDEX, f"{INDEX}-{group_name}"]} if records else {}
        self._assign_names(self._shared, wanted, keep=topics)
        for record, document in documents:
            if document:
                self._add_document(record, document, outlines[record.id])
            elif record.pages:
                self._linker.add(LinkTarget(record.pages[""], record.title, record.name), {})
        wanted |= {key: [slug(topic.name), f"{slug(topic.name)}-{topic.type}"] for key, topic in topics.items()}
        self._assign_names(self._shared, wanted)
        shown = [topic for topic in topics.values() if topic.notes and not self._is_deleted(self._shared, topic.key)]
        for topic in shown:
            self._linker.add(LinkTarget(self._shared.pages[topic.key], topic.name), {})

        for record in records:
            yield from self._section_pages(record, outlines.get(record.id, []))
        yield from map(self._topic_page, shown)
        if records:
            body = self._index_body(records, outlines, shown)
            yield GeneratedPage(self._shared, self._shared.pages[INDEX], INDEX, body, [])

    def _assign_names(self, record: SourceRecord, wanted: dict[str, list[str]], keep: Collection[str] = ()) -> None:
        """`wanted` has the names to try for each page, by its key. Other keys are dropped, unless in `keep`."""
        kept = {key: name for key, name in record.pages.items() if key in keep}
        record.pages = kept | {key: record.pages.get(key) or self._free_name(names) for key, names in wanted.items()}

    def _free_name(self, choices: list[str]) -> str:
        choices = [slug(_APOSTROPHE.sub("", choice), 72) or "page" for choice in choices]
        numbered = (f"{choices[0]}-{number}" for number in count(2))
        name = next(name for name in chain(choices, numbered) if name not in self._taken and _is_allowed(name))
        self._taken.add(name)
        return name

    def _add_document(self, record: SourceRecord, document: Document, sections: list[Section]) -> None:
        """Name its pages, and tell the linker about them."""
        record.title = sections[0].title
        title = slug(_APOSTROPHE.sub("", record.title), 40)
        folder = posixpath.basename(posixpath.dirname(record.name))
        self._assign_names(record, {"": [title, f"{title}-{folder}"]}, keep={section.key for section in sections})
        self._assign_names(record, {section.key: [f"{record.pages['']}-{section.title}"] for section in sections})
        for section in sections:
            if not self._is_deleted(record, section.key):
                anchors = {heading: heading for heading in section.headings}
                anchors |= {name: heading for name, heading in document.anchors.items() if heading in section.headings}
                self._linker.add(_target(record, section), anchors)

    def _section_pages(self, record: SourceRecord, sections: list[Section]) -> Iterator[GeneratedPage]:
        by_key = {section.key: section for section in sections}
        for section in sections:
            page = _target(record, section)
            parts = [f"# {section.title}"]
            if section.parent is not None:
                parts.append(f"Part of {self._link(record, section.parent, by_key[section.parent].title)}.")
            parts.append(self._linker.add_links(page, section.text))
            children = [by_key[key] for key in section.children if not self._is_deleted(record, key)]
            parts += _list("Sections", [self._entry(record, child.key, child.title, child.text) for child in children])
            body = "\n\n".join(filter(None, parts))
            page_type = "section" if section.key else "document"
            yield GeneratedPage(record, page.name, page_type, body, [(record.name, record.hash)])

    def _topic_page(self, topic: Topic) -> GeneratedPage:
        page = LinkTarget(self._shared.pages[topic.key], topic.name)
        merged = next((note["text"] for note in self._shared.topics if note["basis"] == topic.basis), "")
        notes = [f"- {self._link(record, '', record.title)}: {text}" for record, text in topic.notes]
        text = "\n\n".join(filter(None, [merged, *_list("What the sources say", notes)]))
        body = f"# {topic.name}\n\n{self._linker.add_links(page, text)}"
        cited = [(record.name, record.topics_hash) for record, _ in topic.notes]
        return GeneratedPage(self._shared, page.name, topic.type, body, cited)

    def _index_body(self, records: list[SourceRecord], outlines: dict[str, list[Section]], topics: list[Topic]) -> str:
        parts = ["# Index"]
        for topic_type, heading in (("concept", "Concepts"), ("entity", "Entities")):
            listed = sorted((topic for topic in topics if topic.type == topic_type), key=lambda topic: topic.key)
            entries = [self._entry(self._shared, topic.key, topic.name, topic.notes[0][1]) for topic in listed]
            parts += _list(heading, entries)
        openings = {record_id: sections[0].text for record_id, sections in outlines.items()}
        documents = [record for record in records if record.pages and not self._is_deleted(record, "")]
        documents.sort(key=lambda record: posixpath.split(record.name))
        for folder, inside in groupby(documents, lambda record: posixpath.dirname(record.name)):
            entries = [self._entry(record, "", record.title, openings.get(record.id, "")) for record in inside]
            parts += _list(folder or "Documents", entries)
        return "\n\n".join(parts)

    def _entry(self, record: SourceRecord, key: str, title: str, text: str) -> str:
        link, summary = self._link(record, key, title), markup.first_sentence(text)
        return f"- {link}: {summary}" if summary else f"- {link}"

    def _link(self, record: SourceRecord, key: str, title: str) -> str:
        return title if self._is_deleted(record, key) else markup.wikilink(record.pages[key], title)

    def _is_deleted(self, record: SourceRecord, key: str) -> bool:
        return record.pages[key] in self._deleted


def _target(record: SourceRecord, section: Section) -> LinkTarget:
    return LinkTarget(record.pages[section.key], section.title, record.name, is_first=not section.key)


def _list(heading: str, entries: list[str]) -> list[str]:
    return [f"## {heading}", "\n".join(entries)] if entries else []


def _is_allowed(name: str) -> bool:
    """Windows refuses some file names, such as `con`."""
    try:
        return bool(page_path(name))
    except UsageError:
        return False
