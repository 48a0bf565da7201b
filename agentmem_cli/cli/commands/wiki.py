from typing import Annotated

from typer import Argument, Exit, Option, Typer

from agentmem_cli.cli import context, output
from agentmem_cli.wiki.builder import WikiReport

command = Typer(no_args_is_help=True, help="Turn documents into linked pages.")


@command.command()
def add(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH", help="Files and folders. With none, all added before.")
    ] = None,
    no_llm: Annotated[bool, Option("--no-llm", help="Send nothing to the LLM, though one is set up.")] = False,
    as_json: context.Json = False,
) -> None:
    """Make pages from markdown, text, reStructuredText, HTML, PDF and Word. Adding again keeps hand edits.

    Example: `agentmem wiki add docs/ handbook.pdf`
    """
    with output.progress("Reading") as progress:
        report = context.memory().wiki.add(*paths or (), llm=not no_llm, progress=progress)
    if as_json:
        output.as_json(report)
    else:
        _print(report, f"Read {output.counted(report.documents, 'document')}. ")
    if paths and not report.documents and not report.removed and not report.kept:
        output.note("agentmem: there is no document there that can be read", "red")
        raise Exit(1)


@command.command()
def remove(
    sources: Annotated[list[str], Argument(metavar="SOURCE", help="A document or a folder that was added.")],
    as_json: context.Json = False,
) -> None:
    """Take documents out of the wiki, with the pages that only they fed.

    Example: `agentmem wiki remove docs/old-design.md`
    """
    report = context.memory().wiki.remove(*sources)
    if as_json:
        output.as_json(report)
    else:
        _print(report)


@command.command("list")
def list_(as_json: context.Json = False) -> None:
    """List the documents that the wiki was made from."""
    sources = context.memory().wiki.list()
    if as_json:
        output.as_json(sources)
    else:
        rows = [(source.name, source.state, output.counted(len(source.pages), "page")) for source in sources]
        output.table(rows, ("cyan", "", "dim"))


@command.command()
def lint(as_json: context.Json = False) -> None:
    """Find broken links, orphans, unsettled conflicts and sources that have changed. Exits 1 if there are any."""
    findings = context.memory().wiki.lint()
    if as_json:
        output.as_json(findings)
    else:
        for finding in findings:
            output.out((finding.path, "cyan"), f"  {finding.message}")
        output.note(f"{output.counted(len(findings), 'finding')}." if findings else "The wiki is in order.")
    if findings:
        raise Exit(1)


def _print(report: WikiReport, start: str = "") -> None:
    counts = {"added": report.added, "updated": report.updated, "removed": report.removed}
    done = ", ".join(f"{output.counted(len(pages), 'page')} {verb}" for verb, pages in counts.items() if pages)
    output.out(f"{start}{done or 'No page has changed'}.")
    for path in report.conflicts:
        output.note(f"{path}: the source changed where you had edited it, so the page now has both", "yellow")
    for path in report.kept:
        output.note(f"{path}: kept for its hand edits, though its source is gone", "yellow")
    output.skipped(report.skipped)
    if report.pending:
        output.note(f"The LLM has yet to read {output.counted(report.pending, 'document')}: add again to go on.")
