"""The files that another tool's rule is limited to: Cursor's `globs`, Claude Code's `paths`, Copilot's `applyTo`."""

import re
from pathlib import Path

from agentmem_cli.triggers.fields import split_globs
from agentmem_cli.workspace import frontmatter, projects

# Read by lines and not as YAML, in which Cursor's unquoted `globs: *.tsx` is an error.
_FIELD = re.compile(r"^(?:globs|paths|applyTo)[ \t]*+:(.*+(?:\n(?:[ \t#\]-].*+)?+$)*+)", re.M | re.I)
_COMMENT = re.compile(r"(?:^|[ \t])#.*")
_LIST = re.compile(r"\[(.*)\]", re.S)
_TOOL_FOLDERS = (".cursor", ".claude")


def globs_of(text: str, file: Path) -> list[str]:
    """From the top of the repository, as a `when` has them. Those that cannot work are kept, for `check` to name."""
    globs = []
    for value in _FIELD.findall(frontmatter.split(text).yaml):
        value = "\n".join(_COMMENT.sub("", line).strip() for line in value.split("\n")).strip()
        if listed := _LIST.fullmatch(value):
            value = listed[1]
        for line in value.split("\n"):
            globs += split_globs(line.removeprefix("- ").strip())
    folder = _folder_of(file)
    return [_below(folder, glob) for glob in dict.fromkeys(globs) if glob not in ("", "null", "~", "|", ">")]


def _folder_of(file: Path) -> str:
    """Rules may be kept deep in a repository, as `web/.cursor/rules/`, and then speak of that folder."""
    top = projects.checkout_of(file.parent)
    owner = next((folder.parent for folder in file.parents if folder.name in _TOOL_FOLDERS), None)
    if top is None or owner is None or top not in owner.parents:
        return ""
    return owner.relative_to(top).as_posix()


def _below(folder: str, glob: str) -> str:
    if not folder:
        return glob
    negation = "!" if glob.startswith("!") else ""
    glob = glob.removeprefix("!").removeprefix("./")
    anywhere = "" if "/" in glob.rstrip("/") else "**/"
    return f"{negation}{folder}/{anywhere}{glob.lstrip('/')}"
