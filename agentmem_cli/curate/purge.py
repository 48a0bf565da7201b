"""Forgetting for good: out of the files, the personal repository's history, the caches and frozen loadouts."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from agentmem_cli.curate.edit import keeping_summaries
from agentmem_cli.curate.forget import files_of, forget, with_derived
from agentmem_cli.curate.quotes import SHORTEST_QUOTE as SHORTEST_QUOTED_LINE
from agentmem_cli.curate.quotes import quoted_sentences
from agentmem_cli.errors import AgentmemError, NotFoundError, UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.workspace import assets, layout, ledger, limits, user
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.commits import Committer
from agentmem_cli.workspace.files import write_atomic
from agentmem_cli.workspace.git import Git, literal
from agentmem_cli.workspace.history_rewrite import Scrub, rewrite
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import LEGACY_CODECS, Encoding, decode_text, slug

SHORTEST_TEXT = 6
_WORD = re.compile(r"(?<![\w/.+=!@#$%^&*-])[\w+=!@#$%^&*-]{10,}+(?!/|\.\w)")
_ID_OR_TIME = re.compile(rf"(?:{'|'.join(layout.KINDS)})-\w{{8}}|\d{{4}}-\d\d-\d\dT.*")
_CODECS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", *LEGACY_CODECS)
_QUOTING_SUBJECT = re.compile(r"(?:Remember|Log): ")


@dataclass(frozen=True, slots=True)
class Purge:
    """What a purge removes, or would."""

    deleted: list[str]  # files, with all their versions
    edited: list[str]  # files that stay, and lose the words
    suspects: list[str]  # in a dry run: secret-like words of the atoms, which go wherever they stand
    rewrites_history: bool  # not in a repository that is someone else's
    remotes: list[str]  # that still hold the old history
    shared_with: list[str]


def purge(handle: WorkspaceHandle, reference: str, also: Sequence[str], dry_run: bool) -> Purge:
    """`reference` may be an asset that was forgotten earlier, or "" to remove only the words in `also`."""
    workspace, actor = handle.workspace, handle.actor()
    actor.require_person("purge")
    if actor.viewer.user != workspace.owner:
        raise AgentmemError(f"only {workspace.owner}, whose workspace this is, can purge it")
    if any(len(text.strip()) < SHORTEST_TEXT for text in also):
        raise UsageError(f"words to purge must have at least {SHORTEST_TEXT} characters")
    git = Git(workspace.root)
    is_ours = workspace.commits and (workspace.root / ".git").is_dir()
    if is_ours:
        _refuse_unsettled(git, workspace)
    with workspace.change("Purge", dry_run) as change:
        view = handle.read(lambda view: view)
        present = view.own(reference) if reference and view.find(reference) else None
        gone = with_derived(view, present) if present else _forgotten_earlier(workspace, reference) if reference else []
        deleted = [path for asset in gone for path in files_of(view, asset)] if present else [a.path for a in gone]
        atoms = [old for asset in gone if asset.kind == "atom" for old in (asset, *_versions(workspace, asset.path))]
        suspects = {word for atom in atoms for word in _WORD.findall(atom.text) if _is_secret_like(word)}
        secrets = {text.strip() for text in also} | suspects
        words = secrets | _cut_short(secrets) | _words_of(workspace, atoms)
        scrub, scrub_path = _scrub(words), _scrub_of_names(words - _cut_short(secrets))
        deleted += [name for asset in gone if is_ours for name in _earlier_names(git, asset.path)]
        subjects = _quoting_subjects(git, deleted) if is_ours else set()
        if present:
            keeping_summaries(view, lambda view: forget(view, reference))
        edited = _scrub_files(change, set(deleted), scrub, scrub_path)
        if is_ours and not dry_run:
            change.save()
            change.finish()
            rewrite(git, deleted, _scrub(words | subjects), scrub_path)
    if not dry_run:
        lines = {
            line for asset in gone for line in [asset.summary, *asset.text.split("\n")] if not line.startswith("#")
        }
        _scrub_user_folders(
            handle, _scrub(words | {line.strip() for line in lines if len(line) >= SHORTEST_QUOTED_LINE})
        )
    shared = sorted({team for asset in gone for team in asset.list_field("shared")})
    return Purge(
        sorted(deleted),
        edited,
        sorted(suspects) if dry_run else [],
        is_ours,
        (git.attempt("remote") or "").split() if is_ours else [],
        shared,
    )


def _refuse_unsettled(git: Git, workspace: Workspace) -> None:
    """A rewrite would lose these, or they would keep the old history alive."""
    unsettled = {
        "a stash": git.attempt("stash", "list"),
        "staged changes": git.attempt("diff", "--cached", "--name-only"),
        "another worktree": "\n" in git("worktree", "list"),
        "an unfinished merge": Committer(workspace.root, workspace.owner).is_mid_merge(),
    }
    if found := next((name for name, is_there in unsettled.items() if is_there), None):
        raise AgentmemError(f"the workspace's repository has {found}: settle that first")


def _earlier_names(git: Git, path: str) -> list[str]:
    log = git.attempt("log", "--follow", "--name-status", "--format=", "--", literal(path)) or ""
    names = [line.split("\t")[1] for line in log.split("\n") if line.startswith("R")]
    return [name for name in names if not (git.folder / name).exists()]


def _cut_short(words: set[str]) -> set[str]:
    """As a commit's subject or a log's heading would end in the middle of one."""
    return {word[:length] + "…" for word in words for length in range(SHORTEST_TEXT, min(len(word), 100))}


def _forgotten_earlier(workspace: Workspace, reference: str) -> list[Asset]:
    git = Git(workspace.root)
    deletions = git.attempt("log", "--diff-filter=D", "--no-renames", "--relative", "--name-only", "--format=") or ""
    ending = reference.rpartition("-")[2]
    for path in sorted(set(filter(None, deletions.split("\n"))), key=lambda path: ending not in path):
        versions = [] if (workspace.root / path).exists() else list(_versions(workspace, path))
        if versions and reference in (path, versions[0].id):
            return versions[:1]
    raise NotFoundError(f"nothing is called {reference!r}, now or in the history")


def _versions(workspace: Workspace, path: str) -> Iterator[Asset]:
    git = Git(workspace.root)
    for commit in (git.attempt("log", "--all", "--format=%H", "--", literal(path)) or "").split():
        if (data := git.file_at(commit, path)) is not None:
            yield assets.parse(path, decode_text(data), workspace.owner)


def _words_of(workspace: Workspace, atoms: list[Asset]) -> set[str]:
    """What the atoms say, and the lines that they cite."""
    words = set()
    for atom in atoms:
        lines = f"{atom.text}\n{atom.evidence}".split("\n")
        for source in atom.sources:
            with suppress(UsageError, OSError):
                cited = decode_text(layout.inside(workspace.root, source.partition("#")[0]).read_bytes())
                lines += quoted_sentences(cited, atom.evidence)
        words |= {line.strip() for line in [atom.text, *lines]}
    return {word for word in words if len(word) >= SHORTEST_QUOTED_LINE}


def _is_secret_like(word: str) -> bool:
    """Letters and digits in a jumble, unlike `ubuntu-2204`. If an atom is being purged, this is probably why."""
    return len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", word)) >= 3 and not _ID_OR_TIME.fullmatch(word)


def _quoting_subjects(git: Git, paths: list[str]) -> set[str]:
    """These commits are named after the start of what they saved."""
    log = git.attempt("log", "--all", "--format=%s", "--", *map(literal, paths)) if paths else ""
    return set(filter(_QUOTING_SUBJECT.match, (log or "").split("\n")))


def _scrub(words: Iterable[str]) -> Scrub:
    """Masks each of the words in text, in any letter case and encoding, as it would stand in markdown, YAML or JSON."""
    masks = {}
    for word in words:
        for spelling, codec in product(
            (word, json.dumps(word)[1:-1], json.dumps(word, ensure_ascii=False)[1:-1]), _CODECS
        ):
            with suppress(UnicodeEncodeError):
                masks[spelling.encode(codec)] = ledger.MASK.encode(codec)
    replace = _replacing(masks)
    return lambda data: data if b"\0" in data and Encoding.of(data) == Encoding() else replace(data)


def _scrub_of_names(words: set[str]) -> Scrub:
    """Each word gets a stand-in of its own, so that no two files end up with one name."""
    names = {slug(word, 200) for word in words}
    return _replacing(
        {os.fsencode(name): f"purged-{os.urandom(3).hex()}".encode() for name in names if len(name) >= SHORTEST_TEXT}
    )


def _replacing(masks: dict[bytes, bytes]) -> Scrub:
    masks = {form.lower(): mask for form, mask in masks.items()}
    pattern = re.compile(b"|".join(map(re.escape, sorted(masks, key=len, reverse=True))) or b"(?!)", re.I)
    return lambda data: pattern.sub(lambda found: masks[found[0].lower()], data)


def _scrub_files(change: Change, deleted: set[str], scrub: Scrub, scrub_path: Scrub) -> list[str]:
    root, edited = change.workspace.root, []
    for file in _files_under(root, skipped=(root / layout.TEAMS, root / layout.LEDGER)):
        path = file.relative_to(root).as_posix()
        if path in deleted or not file.is_file() or file.stat().st_size > limits.SESSION_BYTES:
            continue
        data, renamed = change.read_bytes(path) or b"", os.fsdecode(scrub_path(os.fsencode(path)))
        if (scrubbed := scrub(data)) != data or renamed != path:
            if path == layout.CONFIG or _breaks(path, data, scrubbed):
                raise UsageError(f"these words are part of the settings in {path}: give more of the secret")
            change.delete(path)
            change.write(renamed, scrubbed)
            edited.append(path)
        if (
            scrubbed != data and layout.kind_of(path) == "session"
        ):  # so that importing it again does not bring them back
            changed = set(decode_text(data).split("\n")) - set(decode_text(scrubbed).split("\n"))
            ledger.record(change, ledger.FORGOTTEN, renamed, map(ledger.fingerprint, filter(str.strip, changed)))
    return sorted(edited)


def _breaks(path: str, before: bytes, after: bytes) -> bool:
    old, new = (assets.parse(path, decode_text(data), "") for data in (before, after))
    return path.endswith(".md") and (old.audience, old.status) != (new.audience, new.status)


def _scrub_user_folders(handle: WorkspaceHandle, scrub: Scrub) -> None:
    handle.index.discard()
    for entry in handle.workspace.cache.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        elif entry.suffix != ".lock":
            entry.unlink(missing_ok=True)
    for file in _files_under(user.state_folder()):
        if file.suffix in (".json", ".jsonl", ".log") and scrub(data := file.read_bytes()) != data:
            write_atomic(file, scrub(data))


def _files_under(root: Path, skipped: tuple[Path, ...] = ()) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if Path(folder, name) not in skipped and name != ".git"]
        yield from (file for name in names if not (file := Path(folder, name)).is_symlink())
