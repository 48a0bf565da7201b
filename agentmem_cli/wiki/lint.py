"""What is wrong with a wiki, and how its sources stand."""

from collections.abc import Iterator
from dataclasses import dataclass

from agentmem_cli.index.view import Scope, View
from agentmem_cli.wiki import merge, records, source_files
from agentmem_cli.wiki.formats import UnreadableError
from agentmem_cli.wiki.link_graph import LinkResolver
from agentmem_cli.wiki.records import Locations, SourceRecord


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


def documents(view: View) -> list[tuple[SourceRecord, list[str]]]:
    """The documents of which the viewer may read a page, each with the paths of those pages."""
    in_scope = {page.path for page in view.assets(Scope(["wiki"], all=True))}
    found = []
    for record in sorted(records.readable_records(view).values(), key=lambda record: record.name):
        # A page that was shared is out of scope, because the team's copy replaces it, but can still be read.
        is_in_project = not view.project or view.workspace.present_name(record.project) in ("", view.project)
        paths = map(records.page_path, record.pages.values())
        pages = [path for path in paths if path in in_scope or (is_in_project and view.find(path))]
        if record.name and pages:
            found.append((record, pages))
    return found


def sources(view: View) -> list[WikiSource]:
    locations = Locations.load(view.workspace)
    return [
        WikiSource(record.name, record.hash, pages, _state(view, record, locations))
        for record, pages in documents(view)
    ]


def _state(view: View, record: SourceRecord, locations: Locations) -> str:
    file = locations.file_of(record)
    if file is None:
        return "elsewhere"
    try:
        return "current" if source_files.read(view, file)[0] == record.hash else "changed"
    except UnreadableError:
        return "changed" if file.exists() else "missing"


def findings(view: View) -> Iterator[WikiFinding]:
    resolver = LinkResolver(view, Scope(all_projects=True))
    pages = sorted(view.assets(Scope(["wiki"])), key=lambda page: page.path)
    linked: set[str] = set()
    for page in pages:
        targets = resolver.targets(page.path, page.text)
        linked.update(path for path in targets.values() if path != page.path)
        for name, path in targets.items():
            if not path:
                yield WikiFinding("broken-link", page.path, f"[[{name}]] leads nowhere")
        if merge.CONFLICT in page.text:
            message = "a hand edit and its source disagree: settle it, and delete the warning"
            yield WikiFinding("conflict", page.path, message)
    for page in pages:
        if page.path not in linked and "index" not in (page.type, page.name) and not resolver.incoming(page):
            yield WikiFinding("orphan", page.path, "nothing links to it")
    for source in sources(view):
        if source.state in ("changed", "missing"):
            what = "has changed" if source.state == "changed" else "is gone"
            yield WikiFinding(
                f"{source.state}-source", source.pages[0], f"{source.name} {what}: run `agentmem wiki add`"
            )
