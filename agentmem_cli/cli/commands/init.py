import re
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.errors import UsageError
from agentmem_cli.memory import Memory
from agentmem_cli.workspace import templates, user

_REMOTE = re.compile(r"(?:https?|ssh|git|file):/|[\w.-]+@[\w.-]+:")


def command(
    folder: Annotated[Path | None, Argument(metavar="DIR", help="By default ~/agentmem, the personal one.")] = None,
    commit: Annotated[
        bool | None,
        Option("--commit/--no-commit", help="Commit each change, even in a repository that agentmem did not make."),
    ] = None,
    backup: Annotated[
        str | None, Option("--from", metavar="URL", help="Start from your backup in this remote.")
    ] = None,
    semantic: Annotated[
        bool | None, Option("--semantic/--no-semantic", help="Download the embedding model, and search by meaning too.")
    ] = None,
    agents_section: Annotated[
        bool, Option("--agents-section", help="Only print the wake and flush routine, for an AGENTS.md.")
    ] = False,
) -> None:
    """Create a workspace, or adopt a folder as it is.

    The owner, which is your name in teams too, is `--user NAME`, else the start of your git email, else your login.

    Example: `agentmem init ~/.openclaw/workspace`
    """
    if agents_section:
        output.out(templates.render(context.memory().root, "agents-section").rstrip())
        return
    if folder and _REMOTE.match(str(folder)):
        raise UsageError(
            "that looks like a remote, not a folder: to start from a backup, use `agentmem init --from URL`"
        )
    root = folder or context.chosen.get("workspace")
    if backup is None:
        memory = Memory.init(root, context.chosen.get("user"), commit=commit)
    else:
        memory = Memory.from_backup(backup, root, commit=commit)
    status = memory.status()
    output.note(
        f"{memory.root} is {status.owner}'s workspace, with {output.counted(sum(status.counts.values()), 'file')}.",
        "green",
    )
    if backup is None:
        output.note("Its agentmem.yaml has the owner's name and the budgets. No file that was there has changed.")
    else:
        output.note("It is kept up to date with the backup. Teams are not in that: `agentmem team join URL` for each.")
    output.skipped(memory.left_out())
    for problem in status.problems:
        output.note(f"warning: {problem}", "yellow")
    if not status.commits:
        output.note("agentmem makes no commits here. `agentmem init DIR --commit` lets it.")
    is_personal = memory.root == user.personal_workspace().resolve()
    if not is_personal:
        output.note(
            "It is a workspace apart from ~/agentmem: used inside that folder, and in projects connected to it."
        )
    if semantic is None and not status.embeddings and output.is_interactive() and find_spec("onnxruntime"):
        semantic = output.confirm("Search by meaning too? That downloads a 23 MB model, once.", yes=False)
    if semantic:
        with output.progress("Indexing") as progress:
            memory.index(semantic=True, progress=progress)
    elif not status.embeddings:
        output.note("`agentmem index --semantic` adds search by meaning.")
    named = "" if is_personal else f" -w {shlex.quote(str(memory.root))}"
    output.note(f"Next, in a project: `agentmem{named} connect claude-code`. Its --help lists the other clients.")
