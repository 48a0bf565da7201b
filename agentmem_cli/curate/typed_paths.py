"""A path as someone types it, made into the glob that means it from the top of the project."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from agentmem_cli.errors import UsageError
from agentmem_cli.triggers import paths
from agentmem_cli.triggers.action import top_of
from agentmem_cli.triggers.shell import LONGEST_PATH
from agentmem_cli.workspace import registry
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.root import Workspace

_SPECIAL_IN_A_GLOB = re.compile(r"[\[\]{},]")
_ESCAPED_OR_IN_BRACKETS = re.compile(r"\\.|\[[^\]]*+\]")


def globs_for(typed: Sequence[str], workspace: Workspace, folder: Path | None, other_project: str = "") -> list[str]:
    """`folder` is where they were typed. It says nothing about a memory of an `other_project` than the one there."""
    globs = []
    for text in typed:
        if not isinstance(text, str) or len(text) > LONGEST_PATH or not text.strip().isprintable():
            globs.append(text)  # `fields.checked` says what is wrong with it
            continue
        text = text.strip()
        negation = "!" if text.startswith("!") else ""
        path = text.removeprefix("!")
        here = _checkout_holding(path, workspace, other_project) if other_project else folder
        glob = negation + _glob_for(path, here.resolve() if here else None)
        _refuse_a_list(glob)
        globs.append(glob)
    return globs


def globs_for_edit(
    asset: Asset, typed: str | Sequence[str] | None, workspace: Workspace, project: str, folder: Path | None
) -> list[str] | None:
    """For someone who works in `project`. None keeps the asset's globs, and stays None."""
    if typed is None:
        return None
    other_project = "" if asset.project == project else asset.project
    return globs_for([typed] if isinstance(typed, str) else typed, workspace, folder, other_project)


def _checkout_holding(path: str, workspace: Workspace, project: str) -> Path | None:
    path = os.path.expanduser(path)
    top = top_of(path) if os.path.isabs(path) else ""
    return Path(top) if top and workspace.project_at(Path(top)) == project else None


def _glob_for(path: str, folder: Path | None) -> str:
    top = _project_top(folder) if folder else None
    if folder and top and (names := _names_from_top(path, folder, top)) is not None:
        return _anchored(_escaped(names, top), is_folder=path.endswith("/"))
    if _is_absolute(path, top):
        raise UsageError(
            f"{path!r} is not in this memory's project: start with `./` for the top of the repository, "
            "or with `~/` for a file in your home"
        )
    if folder and top:
        base = top if "/" in path.rstrip("/") else folder  # a bare name matches in any folder, and so in this one
        return "/".join(_escaped(path.split("/"), base))
    return path


def _project_top(folder: Path) -> Path | None:
    top = top_of(str(folder)) or registry.connected_plain_folder(folder)
    return Path(top) if top else None


def _names_from_top(path: str, folder: Path, top: Path) -> Sequence[str] | None:
    """None for a path that is written from the top already, or that is outside the project."""
    names = path.rstrip("/").split("/")
    is_from_here = names[0] in (".", "..")
    is_only_here = len(names) > 1 and _count_existing(names, top) == 0 < _count_existing(names, folder)
    if not (is_from_here or is_only_here or os.path.isabs(path) or path.startswith("~/")):
        return None
    file = Path(os.path.normpath(folder / os.path.expanduser(path)))
    # The way to the project may lead through a link. A link inside it keeps its own name.
    for above in (*reversed(file.parents), file):
        resolved = Path(os.path.realpath(above))
        if resolved.is_relative_to(top):
            return resolved.relative_to(top).parts + file.relative_to(above).parts
    return None


def _is_absolute(path: str, top: Path | None) -> bool:
    """In a .gitignore, `/` stands for the top. So it is the disk's root only if more of the path exists there."""
    names = path.split("/")[1:]
    in_project = _count_existing(names, top) if top else 0
    return path.startswith("/") and _count_existing(names, Path("/")) > in_project


def _count_existing(names: Sequence[str], base: Path) -> int:
    """How many of a path's names, from its start, exist below this folder."""
    for count, name in enumerate(names):
        base /= name
        if not os.path.lexists(base):
            return count
    return len(names)


def _escaped(names: Sequence[str], base: Path) -> list[str]:
    """A name that exists, such as `[id]`, means itself."""
    existing = _count_existing(names, base)
    literal = [_SPECIAL_IN_A_GLOB.sub(r"\\\g<0>", name) for name in names[:existing]]
    return [*literal, *names[existing:]]


def _anchored(names: list[str], is_folder: bool) -> str:
    if not names:
        return "**"
    glob = "/".join(names) + ("/" if is_folder else "")
    # Without `./`, a single name would match in any folder, and these first characters would have a meaning.
    return f"./{glob}" if len(names) == 1 or glob.startswith(("!", "#", "~")) else glob


def _refuse_a_list(glob: str) -> None:
    if paths.fault_of(glob):
        return  # `fields.checked` names that fault
    if any("," in _ESCAPED_OR_IN_BRACKETS.sub("", line) for line in paths.alternatives(glob)):
        raise UsageError(
            f"{glob!r} is read as one glob: give each by itself, or write `*.{{sql,prisma}}`. "
            "A comma in a file's name is written `\\,`"
        )
