"""Searching for purged words afterwards. It compares more loosely than a purge replaces, and so can prove it wrong."""

import os
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from agentmem_cli.curate import scrub
from agentmem_cli.workspace import layout, user, walking
from agentmem_cli.workspace.git import Git, GitError
from agentmem_cli.workspace.git_history import History
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import slug

_CHUNK_BYTES = 1 << 24
_OVERLAP_BYTES = 1 << 16  # so that words across two chunks are found


class Search:
    def __init__(self, words: Collection[str]) -> None:
        forms = {form for word in words for form in (*scrub.spellings(word), slug(word, 200))}
        self._folded = {_folded(form) for form in forms if len(form) >= scrub.SHORTEST_TEXT or form in words}
        self._encoded = list(scrub.encoded(words))

    def is_in(self, data: bytes) -> bool:
        text, lowered = _folded(data.decode(errors="replace")), data.lower()
        return any(form in text for form in self._folded) or any(form in lowered for form in self._encoded)

    def is_in_file(self, file: Path) -> bool:
        with file.open("rb") as stream:
            end_of_last = b""
            while chunk := stream.read(_CHUNK_BYTES):
                if self.is_in(end_of_last + chunk):
                    return True
                end_of_last = chunk[-_OVERLAP_BYTES:]
        return False


def find(workspace: Workspace, words: Collection[str]) -> list[str]:
    """Each place that still holds any of the words, or that could not be searched."""
    search = Search(words)
    places: list[str] = []
    for folder in (workspace.root, workspace.cache, user.state_folder()):
        places += _in_files(search, folder)
    clones = [git_folder.parent for git_folder in (workspace.root / layout.TEAMS).glob("*/.git")]
    for repository in (workspace.root, *clones):
        try:
            if search.is_in(_history_of(repository)):
                places.append(f"the git history of {repository}")
        except GitError as error:
            places.append(f"perhaps the git history of {repository}, which cannot be read: {error}")
    return places


def _in_files(search: Search, root: Path) -> Iterator[str]:
    # Git's objects are compressed, so they are searched through git.
    for path in sorted(walking.list_files(root, skip=lambda folder: folder.endswith(".git/objects"))):
        try:
            if search.is_in(os.fsencode(path)) or search.is_in_file(root / path):
                yield str(root / path)
        except FileNotFoundError:
            continue
        except OSError as error:
            yield f"perhaps {root / path}, which cannot be read: {error.strerror}"


def _history_of(folder: Path) -> bytes:
    """Every object of a repository, reachable or not. Of a folder inside someone's repository, only what is its own."""
    if (folder / ".git").exists():
        return Git(folder).output("cat-file", "--batch-all-objects", "--batch", timeout=3600)
    if Git(folder).attempt("rev-parse", "--git-dir") is None:
        return b""
    history = History(folder)
    versions = [change for change in history.changes("--all", paths=["."]) if change.status != "D"]
    names = [os.fsencode(change.path) for change in versions]
    messages = [commit.message.encode() for commit in history.log("--all", paths=["."])]
    return b"\n".join([*names, *messages, *history.blobs({change.blob for change in versions}).values()])


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
