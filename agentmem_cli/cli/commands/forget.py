from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import batches, context, output
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.selectors import is_group


def command(
    references: Annotated[list[str] | None, Argument(metavar="ID", help=batches.REFERENCES_HELP)] = None,
    purge: Annotated[
        bool, Option("--purge", help="Also from git history, caches and frozen loadouts. It cannot be undone.")
    ] = False,
    text: Annotated[
        str | None, Option(metavar="WORDS", help="With --purge: these words too, wherever they are. `-` reads stdin.")
    ] = None,
    all_projects: context.AllProjects = False,
    dry_run: batches.DryRun = False,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """Delete assets and what was derived from them. The sentences they cite are never recalled or distilled again.

    Example: `agentmem forget atom-7f3k2m --purge`
    """
    references = references or []
    if not (references or text) or (text and not purge):
        raise UsageError("give an ID, or --purge with --text")
    memory = context.memory()
    if purge:
        if len(references) > 1 or any(map(is_group, references)):
            raise UsageError("--purge cannot be undone, so it takes one id or path at a time")
        words = [context.text_or_stdin(text)] if text else []
        _purge(memory, "".join(references), words, yes, dry_run, as_json)
        return
    batch = batches.run(memory, "forget", references, yes, dry_run, all_projects=all_projects)
    if batch is None or batch.forgotten is None:
        return
    forgotten = batch.forgotten
    if as_json:
        output.as_json({"ids": [asset.id for asset in forgotten.assets], "paths": forgotten.paths})
    output.note(f"Forgot {', '.join(asset.id for asset in forgotten.assets)}.", "")
    if forgotten.sentences:
        output.note(
            f"What was cited now reads as [forgotten], in {output.counted(len(forgotten.sentences), 'sentence')}."
        )
    committed = next((gone.id for gone in forgotten.assets if gone.kind != "session"), "")
    hint = f" For a secret: `agentmem forget {committed} --purge`." if committed else ""
    output.note(f"Git history still holds what was committed.{hint}", "yellow")
    _note_teams(forgotten.shared_with)


def _purge(memory: Memory, reference: str, words: list[str], yes: bool, dry_run: bool, as_json: bool) -> None:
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
    if dry_run or not output.confirm(f"{question} It cannot be undone.", yes):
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
    if backup := memory.backup.status():
        output.note(
            f"{backup.url} holds it until `agentmem backup` has run, here and on your other machines.", "yellow"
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
