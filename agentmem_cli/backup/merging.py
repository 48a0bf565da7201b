"""Merging two machines' versions of one file, by what kind of file it is. It never writes conflict markers."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from agentmem_cli.capture import daily
from agentmem_cli.distill import blocks
from agentmem_cli.distill.two_machines import as_one_procedure
from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import assets, frontmatter, layout, versions
from agentmem_cli.workspace.text import line_end_of, unix_lines
from agentmem_cli.workspace.yamltext import whole_number

_LATEST_WINS = ("last_said", "updated", "verified", "retired", "last_tested")
_EITHER_SERVES = ("doubt", "evidence", "extractor", "approved", "retired_because", "retired_by", "flushes", "logged")
_STATUSES = ("draft", "active", "superseded", "archived", "deprecated")  # of two changes, the later in this list wins
_BLOCK = f"{blocks.START}\n{blocks.END}"  # stands in for a distilled block, which is rebuilt and not merged
_SECTION_START = re.compile(r"^(?=#{1,6} )", re.M)
_ITEM_START = re.compile(r"^(?=[-*] )|(?<=\n\n)", re.M)
_MARKER_SIZE = 41  # longer than any that a person's text would quote
_HUNK = re.compile(r"^<{41}[^\n]*\n(.*?)^\|{41}[^\n]*\n(.*?)^={41}\n(.*?)^>{41}[^\n]*\n", re.M | re.S)


class Merged(NamedTuple):
    data: bytes
    is_clean: bool  # if not, it has our side of what both changed


class _Versions(NamedTuple):
    base: str
    ours: str
    theirs: str


def merge(path: str, base: bytes, ours: bytes, theirs: bytes) -> Merged:
    """`base` is empty if the two have no earlier version in common."""
    with suppress(UnicodeError, BrokenFileError):
        texts = _Versions(*(unix_lines(assets.decode(path, data)) for data in (base, ours, theirs)))
        if "\0" not in "".join(texts):
            merged, is_clean = _merge_text(path, texts)
            encoding = assets.encoding_of(path, ours)
            data = encoding.encode(merged.replace("\n", line_end_of(encoding.decode(ours))))
            return Merged(ours if merged == texts.ours else data, is_clean)
    return Merged(ours, False)


def _merge_text(path: str, texts: _Versions) -> tuple[str, bool]:
    if path.startswith(f"{layout.LEDGER}/"):
        lines = _merge_lists(*(list(filter(None, text.split("\n"))) for text in texts))
        return "".join(f"{line}\n" for line in lines), True
    if not path.endswith(".md"):
        return _merge_lines(texts, keep_additions=False)
    kind = layout.kind_of(path)
    if kind == "snapshot":
        return max(texts.ours, texts.theirs, key=lambda text: str(_fields(path, text).get("updated", ""))), True
    if kind == "procedure" and not texts.base:
        ours, theirs = (assets.parse(path, text, "") for text in texts[1:])
        if kept := as_one_procedure(ours, theirs):
            return frontmatter.set_fields(texts.ours if kept.asset is ours else texts.theirs, kept.changes, path), True
    bodies = _Versions(*(frontmatter.split(text).body for text in texts))
    body, is_clean = _merge_bodies(kind, bodies)
    clashes: list[str] = []
    merged = _merge_heads(path, texts, clashes) + body
    if kind == "atom" and bodies.ours != bodies.theirs:  # an approval is of the words that were read
        writer = texts.ours if body == bodies.ours else texts.theirs
        merged = frontmatter.set_fields(merged, {"approved": _fields(path, writer).get("approved")}, path)
    return versions.bumped(path, texts.ours, merged), is_clean and not clashes


# Frontmatter


def _fields(path: str, text: str) -> dict[str, Any]:
    reading = frontmatter.read(text, path)
    if reading.problem:
        raise reading.problem
    return reading.fields


def _merge_heads(path: str, texts: _Versions, clashes: list[str]) -> str:
    heads = _Versions(*("".join(frontmatter.split(text)[:3]) for text in texts))
    if (changed := _only_change(heads)) is not None:
        return changed
    base, ours, theirs = (_fields(path, head) for head in heads)
    merged = _merge_fields(base, ours, theirs, clashes)
    changes = {name: value for name, value in merged.items() if value != ours.get(name)}
    return frontmatter.set_fields(heads.ours, changes, path)


def _merge_fields(base: Any, ours: dict[str, Any], theirs: dict[str, Any], clashes: list[str]) -> dict[str, Any]:
    """A field that is to go has the value None."""
    before = base if isinstance(base, dict) else {}
    return {
        name: _merge_field(name, before.get(name), ours.get(name), theirs.get(name), clashes) for name in ours | theirs
    }


def _merge_field(name: str, base: Any, ours: Any, theirs: Any, clashes: list[str]) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if all(isinstance(value, list | None) for value in (base, ours, theirs)):
        return _merge_lists(base or [], ours or [], theirs or []) or None
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return {key: value for key, value in _merge_fields(base, ours, theirs, clashes).items() if value is not None}
    if name == "version":
        return max(ours, theirs, key=lambda version: whole_number(version) or 0)
    if name == "status" and ours in _STATUSES and theirs in _STATUSES:
        return max(ours, theirs, key=_STATUSES.index)
    if name in _LATEST_WINS:
        return max(ours, theirs, key=lambda value: str(value or ""))
    if name not in _EITHER_SERVES:
        clashes.append(name)
    return ours


def _merge_lists(base: Sequence[Any], ours: Sequence[Any], theirs: Sequence[Any]) -> list[Any]:
    """With what either side added, and without what either removed."""
    before, kept = set(map(repr, base)), set(map(repr, theirs))
    known = before | set(map(repr, ours))
    staying = [item for item in ours if repr(item) in kept or repr(item) not in before]
    return staying + [item for item in theirs if repr(item) not in known]


# Text


def _only_change(texts: _Versions) -> str | None:
    """The result, unless each side has a change of its own."""
    if texts.theirs in (texts.base, texts.ours):
        return texts.ours
    return texts.theirs if texts.ours == texts.base else None


def _merge_bodies(kind: str, bodies: _Versions) -> tuple[str, bool]:
    if (changed := _only_change(bodies)) is not None:
        return changed, True
    if kind == "atom":  # half of each sentence could say what neither did
        return bodies.ours, False
    if kind in ("profile", "scenario"):
        return _merge_around_block(bodies)
    shorter, longer = sorted((bodies.ours, bodies.theirs), key=len)
    if longer.startswith(shorter) and shorter.startswith(bodies.base):
        return longer, True
    merged, is_clean = _merge_lines(bodies, keep_additions=bool(bodies.base) and kind != "session")
    if is_clean or kind != "daily":
        return merged, is_clean
    entries = ([entry.text.strip("\n") for entry in daily.entries(body)] for body in bodies)
    return "\n\n".join(filter(None, _merge_lists(*entries))) + "\n", True


def _merge_around_block(bodies: _Versions) -> tuple[str, bool]:
    block = blocks.block_in(bodies.ours) or blocks.block_in(bodies.theirs)
    around = _Versions(*(blocks.replaced(body, _BLOCK if block else "") or body for body in bodies))
    if not bodies.base:  # both began with the same title or template
        pairs = zip(around.ours.split("\n"), around.theirs.split("\n"), strict=False)
        start = takewhile(lambda pair: pair[0] == pair[1], pairs)
        own_lines = "".join(f"{line}\n" for line, _ in start).partition(blocks.START)[0]
        around = around._replace(base=own_lines + (f"{_BLOCK}\n" if block else ""))
    merged, is_clean = _merge_lines(around, keep_additions=True)
    return merged.replace(_BLOCK, block), is_clean


def _merge_lines(texts: _Versions, keep_additions: bool) -> tuple[str, bool]:
    """With `keep_additions`, lines that both sides added at one place are no conflict, and stay side by side."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts._asdict().items():
            (Path(folder) / name).write_bytes(text.encode() + (b"\n" if text[-1:] not in "\n" else b""))
        # Its exit code counts the conflicts, which `Git` would take for a failure.
        command = [
            "git",
            "merge-file",
            "--stdout",
            "--diff3",
            f"--marker-size={_MARKER_SIZE}",
            "ours",
            "base",
            "theirs",
        ]
        done = subprocess.run(command, cwd=folder, capture_output=True)
    if done.stderr and not done.stdout:
        return texts.ours, False
    conflicts = []

    def resolved(hunk: re.Match[str]) -> str:
        ours, base, theirs = hunk.groups()
        if base or not keep_additions:
            conflicts.append(hunk)
            return ours
        return _side_by_side(ours, theirs)

    return _HUNK.sub(resolved, done.stdout.decode()), not conflicts


def _side_by_side(ours: str, theirs: str) -> str:
    """Each section or item once: after a run that was killed, ours may hold some of theirs already."""
    start = _SECTION_START if _SECTION_START.search(theirs) else _ITEM_START
    known = {piece.strip() for piece in start.split(ours)} - {""}
    new = "".join(piece for piece in start.split(theirs) if piece.strip() not in known)
    return ours + new if new.strip() else ours
