"""Which of a workspace's files belong in its backup, and which may not leave the machine."""

import hashlib
import os
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from agentmem_cli.errors import UsageError
from agentmem_cli.team.trees import EXECUTABLE, PLAIN, File
from agentmem_cli.workspace import assets, kinds, layout, limits, roster, walking, yamledit
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.redaction import find_secrets
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import Encoding, line_at

SESSIONS = kinds.FOLDERS["session"] + "/"
_OWN_DOT_FOLDERS = (f"{layout.LEDGER}/", f"{kinds.FOLDERS['wiki']}/.sources/")
_OWN_DOT_FILES = (".gitignore", ".gitattributes", ".agentmemignore")


@dataclass
class Listing:
    paths: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by the reason


def belongs(root: Path, path: str) -> bool:
    """Whether a backup may carry this path, in either direction. Other programs keep keys and commands in dot files."""
    if path.startswith(f"{layout.TEAMS}/") or path == f"{SESSIONS}.gitignore":
        return False
    *folders, name = path.split("/")
    is_hidden = any(folder.startswith(".") for folder in folders) or (name[:1] == "." and name not in _OWN_DOT_FILES)
    if is_hidden and not (path.startswith(_OWN_DOT_FOLDERS) and not name.startswith(".")):
        return False
    try:
        return layout.inside(root, path).resolve() == root / path
    except UsageError:
        return False


def folders_above(path: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def listing(root: Path) -> Listing:
    """All that could go, conversations included."""
    sessions = [SESSIONS + path for path in walking.list_files(root / SESSIONS) if path.endswith(".md")]
    found = Listing()
    if in_teams := roster.files_of_no_team(root):
        found.left_out[f"under {layout.TEAMS}/, which is kept for agentmem's teams"] = in_teams
    for path in sorted({*_not_ignored(root), *sessions}):
        file = root / path
        if path.endswith("/"):
            found.left_out["another git repository"].append(path)
        elif file.is_symlink():
            found.left_out["a symbolic link"].append(path)
        elif not belongs(root, path):
            found.left_out["a dot file, or a name that not every system allows"].append(path)
        elif file.stat().st_size > limits.BACKUP_FILE_BYTES:
            found.left_out[f"over {limits.BACKUP_FILE_BYTES // limits.MIB} MiB"].append(path)
        else:
            found.paths.append(path)
    return found


def _not_ignored(root: Path) -> list[str]:
    """To an empty repository every file is new, so this works whether or not the workspace is in one of its own."""
    with tempfile.TemporaryDirectory() as empty:
        Git(Path(empty))("init", "--quiet", "--bare", "--template=")
        options = ("--others", "--exclude-standard", f"--exclude=/{layout.TEAMS}/", f"--exclude=/{SESSIONS}", "-z")
        output = Git(root).output("ls-files", *options, env={"GIT_DIR": empty, "GIT_WORK_TREE": str(root)})
    return [path for path in os.fsdecode(output).split("\0") if path]


def read(workspace: Workspace, path: str) -> File:
    """The file as the backup would hold it."""
    file = workspace.root / path
    data = file.read_bytes()
    if path == layout.CONFIG and workspace.config.commit != "own":
        data = with_commit_mode(data, "own")
    is_executable = file.stat().st_mode & 0o100 and os.name != "nt"
    return File(data, EXECUTABLE if is_executable else PLAIN)


def with_commit_mode(settings: bytes, mode: str) -> bytes:
    """Whether agentmem may commit depends on whose repository the folder is in, so each machine keeps its own."""
    encoding = Encoding.of(settings)
    return encoding.encode(yamledit.set_keys(encoding.decode(settings), {"commit": mode}, layout.CONFIG))


def blob_id(data: bytes) -> str:
    """Git's name for this content."""
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def secret_in(path: str, file: File) -> str:
    """Why this file has to stay on the machine, or "". Text that was edited by hand has passed no other check."""
    if path.startswith(f"{layout.LEDGER}/") and path.count("/") > 2:  # only hashes
        return ""
    text = assets.decode(path, file.data) if not file.is_binary else ""
    for secret in find_secrets(text):
        return f"{path}:{line_at(text, secret.start)} holds what looks like a secret ({secret.kind})"
    return "a file's name holds what looks like a secret" if find_secrets(path) else ""
