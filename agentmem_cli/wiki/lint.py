"""What is wrong with a wiki, and how its sources stand."""

from collections.abc import Iterator
from dataclasses import dataclass

from agentmem_cli.index.view import Scope, View
from agentmem_cli.wiki import merge, records, source_files
from agentmem_cli.wiki.formats import UnreadableError
from agentmem_cli.wiki.link_graph import Directory
from agentmem_cli.wiki.records import Places, Record


@dataclass(frozen=True, slots=True)
class WikiSource:
    name: str
    hash: str
    pages: list[str]
    state: str  # current, changed, missing, or elsewhere: added on another machine


@dataclass(frozen=True, slots=True)
class WikiFinding:
    rule: str  # broken-link, orphan, conflict, changed-source or missing-source
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


def documents(view: View) -> list[tuple[Record, list[str]]]:
    """Those of which the viewer may read a page, with those pages."""
    in_scope = {page.path for page in view.assets(Scope(["wiki"], all=True))}

    def is_readable(record: Record, path: str) -> bool:
        """A page that was shared is out of scope, since the team's copy stands in for it."""
        return path in in_scope or (view.project in ("", record.project or view.project) and bool(view.find(path)))

    listed = [
        (record, [path for path in map(records.page_path, record.pages.values()) if is_readable(record, path)])
        for record in records.readable_records(view).values()
        if record.name
    ]
    return sorted(((record, pages) for record, pages in listed if pages), key=lambda pair: pair[0].name)


def sources(view: View) -> list[WikiSource]:
    places = Places.load(view.workspace)
    return [
        WikiSource(record.name, record.hash, pages, _state(view, record, places)) for record, pages in documents(view)
    ]


def _state(view: View, record: Record, places: Places) -> str:
    if (file := places.file_of(record)) is None:
        return "elsewhere"
    try:
        return "current" if source_files.read(view, file)[0] == record.hash else "changed"
    except UnreadableError:
        return "changed" if file.exists() else "missing"


def findings(view: View) -> Iterator[WikiFinding]:
    directory = Directory(view, Scope(all_projects=True))
    pages = sorted(view.assets(Scope(["wiki"])), key=lambda page: page.path)
    linked: set[str] = set()
    for page in pages:
        targets = directory.targets(page.path, page.text)
        linked.update(path for path in targets.values() if path != page.path)
        yield from (WikiFinding("broken-link", page.path, f"[[{n}]] leads nowhere") for n in targets if not targets[n])
        if merge.CONFLICT in page.text:
            message = "a hand edit and its source disagree: settle it, and delete the warning"
            yield WikiFinding("conflict", page.path, message)
    for page in pages:
        if page.path not in linked and "index" not in (page.type, page.name) and not directory.linking_to(page):
            yield WikiFinding("orphan", page.path, "nothing links to it")
    for source in sources(view):
        if source.state in ("changed", "missing"):
            what = "has changed" if source.state == "changed" else "is gone"
            yield WikiFinding(
                f"{source.state}-source", source.pages[0], f"{source.name} {what}: run `agentmem wiki add`"
            )
