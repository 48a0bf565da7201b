"""The pages that a circle's documents should give, before any hand edit."""

import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import chain, count, groupby
from typing import NamedTuple

from agentmem_cli.errors import UsageError
from agentmem_cli.wiki import markup
from agentmem_cli.wiki.formats import Document
from agentmem_cli.wiki.linker import Linker, Page
from agentmem_cli.wiki.outline import Section, outline
from agentmem_cli.wiki.records import Record, page_path
from agentmem_cli.wiki.topics import Topic, topics_of
from agentmem_cli.workspace.text import slug

INDEX = "index"
_APOSTROPHE = re.compile("['’]")


class Draft(NamedTuple):
    record: Record
    name: str
    type: str  # document, section, concept, entity or index
    body: str
    cited: list[tuple[str, str]]  # each source's name and hash


class Drafter:
    """It gives each page its name, in the records. A name, once given, stays."""

    def __init__(self, shared: Record, taken: set[str]) -> None:
        self._shared, self._taken = shared, taken
        self._linker = Linker()
        self._deleted: set[str] = set()

    def drafts(self, documents: list[tuple[Record, Document | None]]) -> Iterator[Draft]:
        """A document that is not at hand keeps its pages as they are, and can still be linked to."""
        records = [record for record, _ in documents]
        self._deleted = {name for record in (self._shared, *records) for name in record.deleted}
        outlines = {record.id: outline(record.name, document) for record, document in documents if document}
        topics = topics_of(records)
        index = {INDEX: [INDEX, f"{INDEX}-{slug(self._shared.agent or posixpath.basename(self._shared.project))}"]}
        self._name(self._shared, index if records else {}, keep=set(topics))
        for record, document in documents:
            if document:
                self._place(record, document, outlines[record.id])
            elif record.pages:
                self._linker.add(Page(record.pages[""], record.title, record.name), {})
        wanted = {key: [slug(topic.name), f"{slug(topic.name)}-{topic.type}"] for key, topic in topics.items()}
        self._name(self._shared, (index if records else {}) | wanted)
        topics = {key: t for key, t in topics.items() if t.notes and self._shared.pages[key] not in self._deleted}
        for topic in topics.values():
            self._linker.add(Page(self._shared.pages[topic.key], topic.name), {})
        for record in records:
            yield from self._sections(record, outlines.get(record.id, []))
        yield from map(self._topic, topics.values())
        if records:
            gists = {key: markup.gist(sections[0].text) for key, sections in outlines.items()}
            yield Draft(self._shared, self._shared.pages[INDEX], INDEX, self._index(records, gists, topics), [])

    def _name(self, record: Record, wanted: dict[str, list[str]], keep: Collection[str] = ()) -> None:
        kept = {key: name for key, name in record.pages.items() if key in keep}
        record.pages = kept | {key: record.pages.get(key) or self._free(names) for key, names in wanted.items()}

    def _free(self, names: list[str]) -> str:
        names = [slug(_APOSTROPHE.sub("", name), 72) or "page" for name in names]
        options = chain(names, (f"{names[0]}-{number}" for number in count(2)))
        self._taken.add(name := next(name for name in options if name not in self._taken and _is_allowed(name)))
        return name

    def _place(self, record: Record, document: Document, sections: list[Section]) -> None:
        record.title, title = sections[0].title, slug(_APOSTROPHE.sub("", sections[0].title), 40)
        folder = posixpath.basename(posixpath.dirname(record.name))
        self._name(record, {"": [title, f"{title}-{folder}"]}, keep={section.key for section in sections})
        self._name(record, {section.key: [f"{record.pages['']}-{section.title}"] for section in sections})
        for section in sections:
            if record.pages[section.key] not in self._deleted:
                anchors = {name: heading for name, heading in document.anchors.items() if heading in section.headings}
                self._linker.add(_page(record, section), {heading: heading for heading in section.headings} | anchors)

    def _sections(self, record: Record, sections: list[Section]) -> Iterator[Draft]:
        by_key = {section.key: section for section in sections}
        for section in sections:
            page = _page(record, section)
            parent = "" if section.parent is None else self._link(record, section.parent, by_key[section.parent].title)
            children = [
                _entry(self._link(record, key, by_key[key].title), markup.gist(by_key[key].text))
                for key in section.children
                if record.pages[key] not in self._deleted
            ]
            parts = [f"# {section.title}", parent and f"Part of {parent}.", self._linker.linked(page, section.text)]
            body = "\n\n".join(filter(None, [*parts, "## Sections" if children else "", "\n".join(children)]))
            yield Draft(record, page.name, "section" if section.key else "document", body, [(record.name, record.hash)])

    def _topic(self, topic: Topic) -> Draft:
        page = Page(self._shared.pages[topic.key], topic.name)
        merged = next((note["text"] for note in self._shared.topics if note["basis"] == topic.basis), "")
        notes = [f"- {self._link(record, '', record.title)}: {text}" for record, text in topic.notes]
        text = "\n\n".join(filter(None, [merged, "## What the sources say", "\n".join(notes)]))
        cited = [(record.name, record.topics_hash) for record, _ in topic.notes]
        return Draft(self._shared, page.name, topic.type, f"# {topic.name}\n\n{self._linker.linked(page, text)}", cited)

    def _index(self, records: list[Record], gists: dict[str, str], topics: dict[str, Topic]) -> str:
        parts = ["# Index"]
        for kind, heading in (("concept", "Concepts"), ("entity", "Entities")):
            of_kind = sorted((topic for topic in topics.values() if topic.type == kind), key=lambda topic: topic.key)
            entries = [_entry(self._link(self._shared, t.key, t.name), markup.gist(t.notes[0][1])) for t in of_kind]
            parts += [f"## {heading}", "\n".join(entries)] if entries else []
        listed = [record for record in records if record.pages and record.pages[""] not in self._deleted]
        listed.sort(key=lambda record: posixpath.split(record.name))
        for folder, inside in groupby(listed, lambda record: posixpath.dirname(record.name)):
            entries = [_entry(self._link(record, "", record.title), gists.get(record.id, "")) for record in inside]
            parts += [f"## {folder or 'Documents'}", "\n".join(entries)]
        return "\n\n".join(parts)

    def _link(self, record: Record, key: str, title: str) -> str:
        return title if record.pages[key] in self._deleted else markup.link(record.pages[key], title)


def _page(record: Record, section: Section) -> Page:
    return Page(record.pages[section.key], section.title, record.name, not section.key)


def _entry(link: str, gist: str) -> str:
    return f"- {link}: {gist}" if gist else f"- {link}"


def _is_allowed(name: str) -> bool:
    """Windows has no file called `con`."""
    try:
        return bool(page_path(name))
    except UsageError:
        return False
