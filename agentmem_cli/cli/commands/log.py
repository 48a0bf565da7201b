from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.errors import UsageError


def command(
    text: Annotated[str, Argument(metavar="TEXT", help="What happened.")] = "",
    how: Annotated[list[str] | None, Option(metavar="CMD", help="A command that worked. Repeatable.")] = None,
    outcome: Annotated[str, Option(metavar="TEXT", help="How it ended.")] = "",
    lessons: Annotated[list[str] | None, Option("--lesson", metavar="TEXT", help="What to keep. Repeatable.")] = None,
    tags: context.NewTags = None,
    used: Annotated[str | None, Option(metavar="ID", help="The procedure, skill or atom that was followed.")] = None,
    worked: Annotated[bool | None, Option("--ok/--failed", help="Whether it worked.")] = None,
    as_json: context.Json = False,
) -> None:
    """Add an entry to today's log.

    Example: `agentmem log "Replayed the failed payouts" --how "scripts/replay.py --since 2h" --ok`
    """
    if used and worked is None:
        raise UsageError("say how it went: add --ok or --failed")
    text = text or (f"Used {used}" if used else "")
    path = context.memory().log(
        text, how=how or (), outcome=outcome, lessons=lessons or (), tags=tags or (), used=used, worked=worked
    )
    if as_json:
        output.as_json({"path": path})
    else:
        output.note(f"Logged in {path}")
