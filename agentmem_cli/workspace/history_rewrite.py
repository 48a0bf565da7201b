"""Rewriting a repository's whole history, and dropping what the old history held. Working files are not touched."""

import io
import os
from collections.abc import Callable, Collection, Iterator

from agentmem_cli.workspace.git import Git

Scrub = Callable[[bytes], bytes]
_TIMEOUT = 3600  # seconds
_LEFTOVERS = ("COMMIT_EDITMSG", "ORIG_HEAD", "FETCH_HEAD")


def rewrite(git: Git, dropped: Collection[str], scrub: Scrub, scrub_path: Scrub) -> None:
    """Remove the `dropped` paths from every commit, and pass contents, messages and paths through the scrubs."""
    options = ("--all", "--signed-tags=strip", "--tag-of-filtered-object=rewrite", "--reencode=yes")
    stream = git.output("fast-export", *options, timeout=_TIMEOUT)
    filtered = b"".join(_filtered(stream, set(map(os.fsencode, dropped)), scrub, scrub_path))
    git("fast-import", "--force", "--quiet", stdin=filtered, timeout=_TIMEOUT)
    git("reset", "--quiet")  # the index would keep old blobs alive
    git("reflog", "expire", "--expire=now", "--all")
    for name in _LEFTOVERS:
        (git.folder / ".git" / name).unlink(missing_ok=True)
    git("-c", "gc.autoDetach=false", "gc", "--quiet", "--prune=now", "--force", timeout=_TIMEOUT)


def _filtered(stream: bytes, dropped: set[bytes], scrub: Scrub, scrub_path: Scrub) -> Iterator[bytes]:
    source = io.BytesIO(stream)
    while line := source.readline():
        if line.startswith(b"data "):
            data = scrub(source.read(int(line[5:])))
            yield b"data %d\n" % len(data) + data
        elif line.startswith((b"M ", b"D ")):
            *command, path = line.rstrip(b"\n").split(b" ", 3 if line.startswith(b"M") else 1)
            if _unquoted(path) not in dropped:
                yield b" ".join([*command, scrub_path(path)]) + b"\n"
        else:
            yield line


def _unquoted(path: bytes) -> bytes:
    return path[1:-1].decode("unicode_escape").encode("latin-1") if path.startswith(b'"') else path
