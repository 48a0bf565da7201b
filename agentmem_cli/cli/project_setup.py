"""What `connect` offers once the hooks are in place: the project's own documents, and its past conversations."""

from collections import Counter

import typer

from agentmem_cli import clients
from agentmem_cli.cli import output
from agentmem_cli.cli.commands import import_
from agentmem_cli.cli.output import counted
from agentmem_cli.errors import AgentmemError
from agentmem_cli.memory import Memory

MOST_NAMED = 8


def offer_documents(memory: Memory, wanted: bool | None, may_ask: bool) -> None:
    """Searching them copies nothing and gives an agent nothing unasked, so it is on unless the user declines."""
    project = memory.live.project_files
    if not project.is_in_repository or (wanted is None and project.is_decided()):
        return
    found = project.documents()
    if wanted is None and may_ask and found.files:
        output.note(f"\nThis project has {counted(len(found.files), 'document')}: {_places(found.files)}.", "")
        wanted = typer.confirm("Search them too, where they lie?", default=True, err=True)
    project.search_documents(wanted is not False)
    if wanted is False:
        output.note("This project's documents are not searched. `connect --docs` changes that.")
        return
    if found.files:
        output.note(f"Searches now cover {counted(len(found.files), 'document')}: {_places(found.files)}.", "green")
    output.skipped(found.left_out)


def offer_history(memory: Memory, client_name: str, wanted: bool | None, may_ask: bool) -> None:
    """Importing stores the conversations, so it waits for a yes."""
    client = clients.named(client_name)
    how_to_import = f"`agentmem connect {client.name} --history` imports"
    if not wanted and not may_ask and client.exports_history:  # finding them is as much work as importing them
        output.note(f"{how_to_import} this project's past conversations.")
        return
    project = memory.live.project_files
    try:
        with project.past(client.name) as past:
            new = project.count_new(past)
            if past.conversations and not new and not wanted:
                return
            if past.paths:
                output.note(f"{client.title} has {_what_there_is(past.conversations, new)}.", "")
            elif wanted:
                output.note(f"{client.title} has no past conversations here.")
            output.skipped(past.left_out)
            if past.paths and wanted is None and may_ask:
                wanted = typer.confirm("Import them? Secrets are taken out.", default=True, err=True)
            if past.paths and wanted:
                with output.progress("Importing") as progress:
                    report = memory.import_(*past.paths, progress=progress)
                import_.print_report(report)
            elif past.paths:
                output.note(f"{how_to_import} them.")
    except AgentmemError as error:  # the connection itself has worked
        output.note(f"Past conversations were not imported: {error}", "yellow")


def _what_there_is(conversations: int, new: int) -> str:
    if not conversations:
        return "notes of its own here"
    found = f"{counted(conversations, 'past conversation')} here"
    return found if new == conversations else f"{found}, {new:,} of them new to agentmem"


def _places(paths: list[str]) -> str:
    """Such as `AGENTS.md, README.md, docs/ (12)`."""
    folders = Counter(path.partition("/")[0] + "/" if "/" in path else path for path in paths)
    named = [f"{place} ({count})" if place.endswith("/") else place for place, count in folders.items()]
    return ", ".join([*named[:MOST_NAMED], "…"] if len(named) > MOST_NAMED else named)
