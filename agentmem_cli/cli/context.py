"""The global options, the `Memory` that they describe, and options that several verbs share."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from agentmem_cli import clients
from agentmem_cli.memory import Memory

chosen: dict[str, str] = {}  # the global options that were given

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
Reference = Annotated[str, Argument(metavar="ID", help="An asset's id or path.")]
Kinds = Annotated[list[str] | None, Option("--kind", metavar="KIND", help="Only this kind. Repeatable.")]
Tags = Annotated[list[str] | None, Option("--tag", metavar="TAG", help="Only with this tag. Repeatable.")]
NewTags = Annotated[list[str] | None, Option("--tag", metavar="TAG", help="Add a tag. Repeatable.")]
Since = Annotated[str | None, Option(metavar="DATE", help="From this date, or a span back such as 7d.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Up to this date.")]
Branch = Annotated[str | None, Option(metavar="NAME", help="Only the conversations on this branch.")]
File = Annotated[
    str | None, Option(metavar="PATH", help="Only the conversations that changed this file, or one in this folder.")
]
All = Annotated[bool, Option("--all", help="Drafts and what is no longer current, too.")]
AllProjects = Annotated[bool, Option("--all-projects", help="Other projects' memory too.")]
Limit = Annotated[int | None, Option("--limit", "-n", min=1, metavar="N", help="At most this many.")]
Budget = Annotated[int | None, Option(min=1, metavar="TOKENS", help="At most this many tokens.")]
Commands = Annotated[
    list[str] | None,
    Option("--command", metavar="PATTERN", help="A command that it bears on, such as `npm install*`. Repeatable."),
]
Paths = Annotated[
    list[str] | None, Option("--path", metavar="GLOB", help="Files that it bears on, as in .gitignore. Repeatable.")
]
Guard = Annotated[
    str | None, Option(metavar="ask|deny|none", help="Stop such a command or edit, or have you asked first.")
]


def global_options(
    workspace: Annotated[str | None, Option("--workspace", "-w", metavar="DIR", help="The workspace to use.")] = None,
    user: Annotated[str | None, Option(metavar="NAME", help="Act as this user, not as the workspace's owner.")] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Act through this agent, and see what it may.")] = None,
    project: Annotated[
        str | None, Option(metavar="NAME", help="The project, if not the repository you are in.")
    ] = None,
    task: Annotated[str | None, Option(metavar="NAME", help="Mark what is captured with this task.")] = None,
) -> None:
    """Never called: `verbs.py` copies its parameters to every command."""


def store_global_option(_context: Any, option: Any, value: str | None) -> None:
    if value is not None:
        chosen[option.name.removeprefix("global_")] = value


def text_or_stdin(text: str) -> str:
    return sys.stdin.read() if text == "-" else text


def memory(folder: Path | None = None) -> Memory:
    """As it is found from this folder, by default the current one."""
    get = chosen.get
    opened = Memory.open(
        get("workspace"), get("user"), get("agent"), project=get("project"), task=get("task"), cwd=folder
    )
    if opened.workspace.purge_plan_path.exists():
        from agentmem_cli.curate.purge import finish_interrupted  # only after a kill, and a search comes this way

        finish_interrupted(opened.workspace)
    return opened.in_agent_shell(clients.is_agent_shell())
