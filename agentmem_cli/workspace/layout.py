"""Where each kind of asset lives, and which names and paths are allowed."""

import re
from pathlib import Path

from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.dates import find_date

CONFIG = "agentmem.yaml"
PROFILE = "MEMORY.md"
SNAPSHOT = "memory/context-snapshot.md"
FEEDBACK = "memory/feedback.md"
LEDGER = "memory/.ledger"
TEAMS = "teams"
IN_REPO = ".agentmem"  # in a code repository: the folder of a team that lives there
TEAM_SKILL_MARKER = ".agentmem-team"  # in each skill folder that is generated from that one
TEMPLATES = "templates"
_GENERATED_FOLDERS = (f"{LEDGER}/", f"{kinds.FOLDERS['session']}/", f"{kinds.FOLDERS['snapshot']}/")

_NAME = re.compile(r"[^\W_][\w.@+-]{0,79}(?<!\.)")
_NOT_PORTABLE = re.compile(r"[\\\0]|^\w:")  # a backslash, a NUL or a drive letter
_WINDOWS_DEVICE = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?")
# What agent-memory-kit installs beside the memories.
_KIT_FILE = re.compile(
    r"memory/(?:ARCHITECTURE|compaction-survival|[^/]*-template(?:-v2)?|procedures/(?:_TEMPLATE|procedure-template(?:-v2)?))"
    r"\.md|skills/agent-memory-kit/.*"
)


def team_of(path: str) -> tuple[str, str]:
    """The team whose clone holds this path ("" for a personal one), and the path within that repository."""
    parts = path.split("/", 2)
    return (parts[1], parts[2]) if parts[0] == TEAMS and len(parts) == 3 else ("", path)


def kind_of(path: str) -> str:
    path = team_of(path)[1]
    if path == PROFILE:
        return "profile"
    if path == SNAPSHOT:
        return "snapshot"
    for kind, folder in kinds.FOLDERS.items():
        if path.startswith(folder + "/"):
            return "note" if kind == "skill" and not path.endswith("/SKILL.md") else kind
    return "daily" if path.startswith(("memory/", "archive/")) and find_date(path) else "note"


def skill_of(path: str) -> str:
    """The SKILL.md that this page belongs to, or ""."""
    inner = team_of(path)[1]
    parts = inner.split("/")
    is_page = len(parts) > 2 and parts[0] == kinds.FOLDERS["skill"] and parts[2:] != ["SKILL.md"]
    return f"{path.removesuffix(inner)}{parts[0]}/{parts[1]}/SKILL.md" if is_page else ""


def is_memory(path: str) -> bool:
    team, inner = team_of(path)
    if team and inner.lower() == "readme.md":
        return False
    return not inner.startswith(TEMPLATES + "/") and not _KIT_FILE.fullmatch(inner)


def is_generated(path: str) -> bool:
    """Whether only agentmem writes this file, and no person."""
    return path.startswith(_GENERATED_FOLDERS)


def path_for(kind: str, name: str) -> str:
    name = checked_name(name, kind)
    return f"skills/{name}/SKILL.md" if kind == "skill" else f"{kinds.FOLDERS[kind]}/{name}.md"


def checked_name(name: str, what: str) -> str:
    """A user, agent, team or asset name, which is safe as a file name on every system."""
    if not _NAME.fullmatch(name) or ".." in name or _WINDOWS_DEVICE.fullmatch(name):
        raise UsageError(f"{name!r} cannot be the {what}'s name: use up to 80 letters, digits, dots and hyphens")
    return name


def inside(root: Path, path: str) -> Path:
    """The file at a relative path, unless it or a link on the way leads out of `root` or into git's own folder."""
    parts = path.split("/")
    file = root.joinpath(*parts)
    has_unsafe_part = any(part.lower() in ("", ".", "..", ".git") for part in parts)
    if has_unsafe_part or _NOT_PORTABLE.search(path) or not file.resolve().is_relative_to(root.resolve()):
        raise UsageError(f"{path!r} is not a path inside the workspace")
    return file
