from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.memory import Memory


def command(
    reference: Annotated[str, Argument(metavar="ID", help="An asset's id or path.")] = "",
    purge: Annotated[
        bool, Option("--purge", help="Also from git history, caches and frozen loadouts. It cannot be undone.")
    ] = False,
    text: Annotated[
        str | None, Option(metavar="WORDS", help="With --purge: these words too, wherever they are. `-` reads stdin.")
    ] = None,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """Delete an asset and what was derived from it. The sentences it cites are never recalled or distilled again.

    Example: `agentmem forget atom-7f3k2m --purge`
    """
    if not (reference or text) or (text and not purge):
        raise UsageError("give an ID, or --purge with --text")
    memory = context.memory()
    if purge:
        words = [context.text_or_stdin(text)] if text else []
        _purge(memory, reference, words, yes, as_json)
        return
    asset = memory.show(reference)
    if output.is_interactive() and not output.confirm(f"Forget {asset.id}, “{asset.summary}”?", yes):
        return
    forgotten = memory.forget(reference)
    if as_json:
        output.as_json({"ids": [asset.id for asset in forgotten.assets], "paths": forgotten.paths})
    output.note(f"Forgot {', '.join(asset.id for asset in forgotten.assets)}.", "")
    if asset.kind == "atom" and asset.sources:
        output.note("The sentences that it cites now read as [forgotten].")
    committed = next((gone.id for gone in forgotten.assets if gone.kind != "session"), "")
    hint = f" For a secret: `agentmem forget {committed} --purge`." if committed else ""
    output.note(f"Git history still holds what was committed.{hint}", "yellow")
    _note_teams(forgotten.shared_with)


def _purge(memory: Memory, reference: str, words: list[str], yes: bool, as_json: bool) -> None:
    plan = memory.purge(reference, words=words, dry_run=True)
    for path in plan.deleted:
        output.note(f"delete {path}", "")
    for path in plan.edited:
        output.note(f"take the words out of {path}", "")
    for word in plan.suspects:
        output.note(f"remove {word} wherever it stands, since it looks like a secret", "")
    if not plan.deleted and not plan.edited:
        output.note("No file holds these words now.", "")
    question = "Purge, and rewrite the workspace's git history?" if plan.rewrites_history else "Purge?"
    if not output.confirm(f"{question} It cannot be undone.", yes):
        return
    done = memory.purge(reference, words=words)
    if as_json:
        output.as_json(done)
    for place in done.left:
        output.note(f"still in {place}", "yellow")
    if not done.left:
        output.note("Purged. Change a leaked secret all the same: the agent's own transcripts may hold it.", "")
    if not done.rewrites_history:
        output.note(
            "Git history was left alone, since the repository is not agentmem's own: use git filter-repo.", "yellow"
        )
    for remote in done.remotes:
        output.note(
            f"{remote} still has the old history: `git push --force {remote}`, then clone it anew elsewhere.", "yellow"
        )
    _note_teams(done.shared_with)
    if done.shared_with:
        output.note(
            "It stays in the team's history and in every member's clone until an admin rewrites that.", "yellow"
        )
    if done.left:
        raise AgentmemError("the purge is incomplete: clear the places above by hand, and change a leaked secret")


def _note_teams(teams: list[str]) -> None:
    for team in teams:
        output.note(
            f"It was proposed to the team {team}. If they have it, `agentmem unshare` asks to remove it.", "yellow"
        )
