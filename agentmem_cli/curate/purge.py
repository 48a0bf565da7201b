"""Forgetting for good: out of the files, the personal repository's history, the caches and frozen loadouts."""

import logging
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from agentmem_cli.curate import forget, purge_check, purge_record, quotes, scrub, usage
from agentmem_cli.curate.edit import keeping_summaries
from agentmem_cli.errors import AgentmemError, NotFoundError, UsageError
from agentmem_cli.index.caches import Index
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.search.query import folded
from agentmem_cli.workspace import assets, history_rewrite, kinds, layout, ledger, limits, user, walking
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.commits import Committer
from agentmem_cli.workspace.files import BusyError, read_state, write_atomic, write_state
from agentmem_cli.workspace.git import Git, GitError
from agentmem_cli.workspace.git_history import FileChange, History
from agentmem_cli.workspace.history_rewrite import Scrub
from agentmem_cli.workspace.redaction import find_secrets
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import decode_text

log = logging.getLogger("agentmem")

BACKUP_IS_STALE = "purged"  # a file in the backup's folder, until the remote's history has been replaced
_LONG_WORD = re.compile(r"(?<![\w/.+=!@#$%^&*-])[\w+=!@#$%^&*-]{10,}+(?!/|\.\w)")
_ID_OR_TIME = re.compile(rf"(?:{'|'.join(kinds.NAMES)})-\w{{8}}|\d{{4}}-\d\d-\d\dT.*")
_TOPIC_FIELD = re.compile(r"^topic:(.*+(?:\n[ -] .*+)*+)", re.M)


@dataclass(frozen=True, slots=True)
class Purge:
    """What a purge removes, or would."""

    deleted: list[str]  # files, with all their versions
    edited: list[str]  # files that stay, and lose the words
    suspects: list[str]  # in a dry run: secret-like words of the atoms, which go wherever they stand
    rewrites_history: bool  # not in a repository that is someone else's
    remotes: list[str]  # that still hold the old history
    shared_with: list[str]
    left: list[str] = field(default_factory=list)  # where a search still found the words afterwards


class _Plan(NamedTuple):
    """It stays on disk until the purge is done: after a kill, the history that it was read from may be gone."""

    reference: str
    deleted: list[str]
    words: list[str]  # masked in contents and in names
    cut_words: list[str]  # masked in contents
    subjects: list[str]  # masked in the history
    lines: list[str]  # masked in the user's state
    atoms: list[tuple[str, list[str]]]  # the text and sources of each version
    rewrites_history: bool


def purge(handle: WorkspaceHandle, reference: str, also: Sequence[str], dry_run: bool) -> Purge:
    """`reference` may be an asset that was forgotten earlier, or "" to remove only the words in `also`."""
    workspace = handle.workspace
    is_ours = workspace.commits and (workspace.root / ".git").is_dir()
    _check(handle, also, is_ours)
    finish_interrupted(workspace)
    with workspace.change("Purge", dry_run) as change:
        view = handle.read(lambda view: view)
        is_present = bool(reference and view.find(reference))
        gone = _assets_to_purge(view, reference, is_present)
        deleted = {path for asset in gone for path in (asset.path, *forget.files_of(view, asset))}
        if is_ours:
            deleted |= {name for asset in gone for name in _earlier_names(workspace, asset.path)}
        atoms = [old for asset in gone if asset.kind == "atom" for old in (asset, *_versions(workspace, asset.path))]
        suspects = {word for atom in atoms for word in _secret_like_words(atom.text)}
        secrets = {text.strip() for text in also} | suspects
        words = secrets | _keywords_of(secrets) | _sentences_of(workspace, atoms)
        plan = _Plan(
            reference=view.own(reference).path if is_present else "",
            deleted=sorted(deleted),
            words=sorted(words),
            cut_words=sorted(_cut_short(secrets)),
            subjects=sorted(_quoting_subjects(workspace, deleted)) if is_ours else [],
            lines=sorted(_lines_of(gone)),
            atoms=[(atom.text, atom.sources) for atom in atoms],
            rewrites_history=is_ours,
        )
        if workspace.backup_folder.exists() and not dry_run:
            purge_record.add(change, [asset.path for asset in gone], map(str.strip, also))
            (workspace.backup_folder / BACKUP_IS_STALE).touch()
        edited = _carry_out(handle, view, change, plan)
    if not dry_run:
        usage.erase(workspace.root, gone)
    left = [] if dry_run else purge_check.find(workspace, words) + _still_in_history(workspace, deleted)
    remotes = (Git(workspace.root).attempt("remote") or "").split() if is_ours else []
    shown_suspects = sorted(suspects) if dry_run else []
    return Purge(sorted(deleted), edited, shown_suspects, is_ours, remotes, forget.teams_shared_with(gone), left)


def finish_interrupted(workspace: Workspace) -> None:
    """Finish a purge that was killed. A rewritten history cannot be rolled back, but every step can be repeated."""
    if not workspace.purge_plan_path.exists():
        return
    handle = WorkspaceHandle(Index(workspace), workspace.owner)
    try:
        with workspace.change("Purge", timeout=0) as change:
            if saved := read_state(workspace.purge_plan_path):
                plan = _Plan(**saved)
                _check(handle, [], plan.rewrites_history)
                _carry_out(handle, handle.read(lambda view: view), change, plan)
                log.warning("a purge was interrupted, and is now finished")
    except BusyError:
        pass  # It is still running.
    except (AgentmemError, OSError) as error:
        log.warning("a purge was interrupted, and cannot be finished yet: %s", error)


def _carry_out(handle: WorkspaceHandle, view: View, change: Change, plan: _Plan) -> list[str]:
    """Give the paths of the files that stay and changed."""
    workspace = handle.workspace
    masked = {*plan.words, *plan.cut_words}
    scrub_name = scrub.of_names(set(plan.words))
    if plan.reference and view.find(plan.reference):
        keeping_summaries(view, lambda view: forget.forget(view, plan.reference))
    edited = _scrub_files(change, set(plan.deleted), scrub.of_contents(masked), scrub_name)
    if change.dry_run:
        return edited
    change.save()
    write_state(workspace.purge_plan_path, plan._asdict())
    change.finish()
    if plan.rewrites_history:
        scrub_version = scrub.of_contents({*masked, *plan.subjects})
        history_rewrite.rewrite(
            Git(workspace.root), plan.deleted, lambda data: _scrub_topic(scrub_version(data), plan.atoms), scrub_name
        )
    _scrub_user_folders(handle, scrub.of_contents({*masked, *plan.lines}))
    workspace.purge_plan_path.unlink()
    return edited


def _check(handle: WorkspaceHandle, words: Sequence[str], rewrites_history: bool) -> None:
    workspace, actor = handle.workspace, handle.actor()
    actor.require_person("purge")
    if actor.viewer.user != workspace.owner:
        raise AgentmemError(f"only {workspace.owner}, whose workspace this is, can purge it")
    if any(len(text.strip()) < scrub.SHORTEST_TEXT for text in words):
        raise UsageError(f"words to purge must have at least {scrub.SHORTEST_TEXT} characters")
    if not rewrites_history:
        return
    # A rewrite would lose these, or they would keep the old history alive.
    git = Git(workspace.root)
    obstacles = {
        "a stash": git.attempt("stash", "list"),
        "staged changes": git.attempt("diff", "--cached", "--name-only"),
        "another worktree": "\n" in git("worktree", "list"),
        "an unfinished merge": Committer(workspace.root, workspace.owner).is_mid_merge(),
    }
    for obstacle, is_there in obstacles.items():
        if is_there:
            raise AgentmemError(f"the workspace's repository has {obstacle}: settle that first")


# What to remove


def _assets_to_purge(view: View, reference: str, is_present: bool) -> list[Asset]:
    if is_present:
        return forget.with_derived(view, view.own(reference))
    if not reference:
        return []
    # It was forgotten earlier. A file's name usually ends as its id does, so such files are tried first.
    paths = {change.path for change in _changes(view.workspace, "--diff-filter=D")}
    ending = reference.rpartition("-")[2]
    for path in sorted(paths, key=lambda path: ending not in path):
        versions = [] if (view.workspace.root / path).exists() else _versions(view.workspace, path)
        if versions and reference in (path, versions[0].id):
            return versions[:1]
    raise NotFoundError(f"nothing is called {reference!r}, now or in the history")


def _changes(workspace: Workspace, *options: str, paths: Sequence[str] = ()) -> list[FileChange]:
    try:
        return History(workspace.root).changes(*options, paths=paths)
    except GitError:  # The workspace is in no repository, or has no commit yet.
        return []


def _versions(workspace: Workspace, path: str) -> list[Asset]:
    """Newest first."""
    blobs = [change.blob for change in _changes(workspace, "--all", paths=[path]) if change.status != "D"]
    contents = History(workspace.root).blobs(blobs) if blobs else {}
    return [assets.parse(path, decode_text(data), workspace.owner) for data in contents.values()]


def _earlier_names(workspace: Workspace, path: str) -> list[str]:
    renames = [change for change in _changes(workspace, "--follow", paths=[path]) if change.status == "R"]
    return [rename.old_path for rename in renames if not (workspace.root / rename.old_path).exists()]


def _still_in_history(workspace: Workspace, deleted: set[str]) -> list[str]:
    return [f"the git history of {path}" for path in sorted(deleted) if _changes(workspace, "--all", paths=[path])]


def _secret_like_words(text: str) -> set[str]:
    """What redaction would take, and jumbles of letters and digits: probably why the atom is being purged."""
    words = {text[start:end] for _, start, end in find_secrets(text, strict=True) if end - start >= scrub.SHORTEST_TEXT}
    return words | {word for word in _LONG_WORD.findall(text) if _is_jumble(word) and not _ID_OR_TIME.fullmatch(word)}


def _keywords_of(secrets: set[str]) -> set[str]:
    """A file's name and an atom's `topic` hold a secret in pieces, cut at its punctuation."""
    pieces = {piece for secret in secrets for piece in re.findall(r"[^\W_]++", secret)}
    return {piece for piece in pieces if len(piece) >= scrub.SHORTEST_TEXT and _is_jumble(piece)}


def _is_jumble(word: str) -> bool:
    """Unlike `ubuntu-2204`."""
    return len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", word)) >= 3


def _sentences_of(workspace: Workspace, atoms: list[Asset]) -> set[str]:
    """What the atoms say, and the sentences that they cite."""
    found = []
    for atom in atoms:
        found += [atom.text, *atom.text.split("\n"), *atom.evidence.split("\n")]
        for source in atom.sources:
            with suppress(UsageError, OSError):
                cited = decode_text(layout.inside(workspace.root, source.partition("#")[0]).read_bytes())
                found += quotes.quoted_sentences(cited, atom.evidence)
    return {text.strip() for text in found if len(text.strip()) >= quotes.SHORTEST_QUOTE}


def _lines_of(gone: list[Asset]) -> set[str]:
    """What a frozen loadout may quote of these assets."""
    lines = {line.strip() for asset in gone for line in [asset.summary, *asset.text.split("\n")]}
    return {line for line in lines if len(line) >= quotes.SHORTEST_QUOTE and not line.startswith("#")}


def _cut_short(words: set[str]) -> set[str]:
    """As a commit's subject or a log's heading would end in the middle of one."""
    return {word[:length] + "…" for word in words for length in range(scrub.SHORTEST_TEXT, min(len(word), 100))}


def _quoting_subjects(workspace: Workspace, paths: set[str]) -> set[str]:
    """These commits are named after the start of what they saved."""
    commits = History(workspace.root).log("--all", paths=paths) if paths else []
    return {commit.subject for commit in commits if commit.subject.startswith(("Remember: ", "Log: "))}


# Removing it


def _scrub_files(change: Change, deleted: set[str], scrub_content: Scrub, scrub_name: Scrub) -> list[str]:
    """Give the paths of the files that changed."""
    root, edited = change.workspace.root, []

    def is_skipped(folder: str) -> bool:
        return folder in (layout.TEAMS, layout.LEDGER) or folder.rpartition("/")[2] == ".git"

    for path in sorted(set(walking.list_files(root, is_skipped)) - deleted):
        if (root / path).stat().st_size > limits.SESSION_BYTES:
            continue
        before = change.read_bytes(path) or b""
        after, new_path = scrub_content(before), os.fsdecode(scrub_name(os.fsencode(path)))
        if (after, new_path) == (before, path):
            continue
        if path == layout.CONFIG or _changes_access(path, before, after):
            raise UsageError(f"these words are part of the settings in {path}: give more of the secret")
        change.delete(path)
        change.write(new_path, after)
        edited.append(path)
        if layout.kind_of(path) == "session":  # Importing the conversation again must not bring the words back.
            changed = set(decode_text(before).split("\n")) - set(decode_text(after).split("\n"))
            ledger.record(change, ledger.FORGOTTEN, new_path, map(ledger.fingerprint, filter(str.strip, changed)))
    return edited


def _changes_access(path: str, before: bytes, after: bytes) -> bool:
    old, new = (assets.parse(path, decode_text(data), "") for data in (before, after))
    return path.endswith(".md") and (old.audience, old.status) != (new.audience, new.status)


def _scrub_topic(data: bytes, atoms: list[tuple[str, list[str]]]) -> bytes:
    """Old versions of the other atoms of a conversation have keywords that only the purged atoms gave them."""
    text = data.decode(errors="surrogateescape")
    topic = _TOPIC_FIELD.search(text) if text.startswith("---") else None
    if not topic:
        return data
    siblings = [said for said, sources in atoms if any(source.partition("#")[0] in text for source in sources)]
    purged_text = folded(" ".join(siblings))
    before, after = text[: topic.start(1)], text[topic.end(1) :]

    def kept(word: re.Match[str]) -> str:
        is_purged = folded(word[0]) in purged_text and folded(word[0]) not in folded(before + after)
        return "purged" if is_purged else word[0]

    return (before + re.sub(r"\w++", kept, topic[1]) + after).encode(errors="surrogateescape")


def _scrub_user_folders(handle: WorkspaceHandle, scrub_content: Scrub) -> None:
    handle.index.discard()
    for entry in handle.workspace.cache.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        elif entry.suffix != ".lock":
            entry.unlink(missing_ok=True)
    state = user.state_folder()
    for path in walking.list_files(state):
        if path.endswith((".json", ".jsonl", ".log")):
            before = (state / path).read_bytes()
            after = scrub_content(before)
            if after != before:
                write_atomic(state / path, after)
