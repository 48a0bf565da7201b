"""Creating a workspace, or adopting a folder without changing a byte of what is in it."""

import getpass
import logging
import re
import shutil
from contextlib import suppress
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import config, kinds, layout, projects, registry, templates, yamledit, yamltext
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.root import IGNORE_ALL, Workspace
from agentmem_cli.workspace.text import Encoding, decode_text, slug
from agentmem_cli.workspace.walking import list_files

log = logging.getLogger("agentmem")

MERGE_RULES = """\
# Two clones may both append to these. Keep the lines of both.
/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*.md merge=union
/feedback.md merge=union
/.ledger/** merge=union
"""
_UNFINISHED = ".git/agentmem-init"  # without it, a repository that an interrupted `init` made would pass for a person's


def init(root: Path, owner: str = "", commit: bool | None = None) -> Workspace:
    """`commit` opts in to, or out of, commits; by default they are made only in a repository made here."""
    root = root.expanduser().resolve()
    owner = layout.checked_name(owner.lower(), "user") if owner else ""
    _refuse_linked_memory(root)
    root.mkdir(parents=True, exist_ok=True)
    file = root / layout.CONFIG
    if file.exists():
        Workspace(root).recover()
    foreign = _foreign_repository(root)
    if foreign is None and commit is not False:
        _create_repository(root)
    settings = _settings(root, owner, _commit_mode(commit, foreign), keep_mode=commit is None)
    workspace = Workspace(root, config.parse(decode_text(settings), str(file)))
    if owner and owner != workspace.owner:
        log.warning("this workspace is already %s's: to change that, edit `owner` in %s", workspace.owner, file)
    if foreign and workspace.config.commit != "own":
        log.warning(
            "this folder is in the git repository %s: whoever can read that can read private memory committed to it",
            foreign,
        )
    if not file.exists():  # to the backup of an earlier workspace here, every file would look deleted
        shutil.rmtree(workspace.backup_folder, ignore_errors=True)
    registry.register(root)
    with workspace.change("Start the workspace") as change:
        wanted = {"memory/.gitattributes": MERGE_RULES, f"{kinds.FOLDERS['session']}/.gitignore": IGNORE_ALL}
        is_empty = foreign != root and not any(list_files(root, skip=lambda folder: folder == ".git", links=True))
        if is_empty:
            wanted[layout.PROFILE] = templates.render(root, "memory")
        for path, content in wanted.items():
            if change.read_bytes(path) is None:
                change.write(path, content)
        if not file.exists() or commit is not None:
            change.write(layout.CONFIG, settings)
    with suppress(OSError):
        (root / _UNFINISHED).rmdir()
    return workspace


def _refuse_linked_memory(root: Path) -> None:
    for folder in ("memory", kinds.FOLDERS["session"]):
        if (root / folder).is_symlink():
            target = (root / folder).resolve()
            raise AgentmemError(
                f"{root / folder} is a symbolic link to {target}, and agentmem follows no link out of a workspace: "
                "adopt the folder that really holds it, or move it here and link to it from there"
            )


def _commit_mode(commit: bool | None, foreign: Path | None) -> str:
    if commit is False:
        return "never"
    if foreign is None:
        return "own"
    return "always" if commit else "never"


def _settings(root: Path, owner: str, mode: str, keep_mode: bool) -> bytes:
    """What agentmem.yaml is to hold."""
    file = root / layout.CONFIG
    if not file.exists():
        fields = {"format": config.FORMAT, "owner": owner or _own_name(root), "commit": mode, "budgets": config.BUDGETS}
        return yamltext.dump(fields).encode()
    data = file.read_bytes()
    if keep_mode:
        return data
    encoding = Encoding.of(data)
    return encoding.encode(yamledit.set_keys(encoding.decode(data), {"commit": mode}, str(file)))


def _create_repository(root: Path) -> None:
    (root / _UNFINISHED).mkdir(parents=True, exist_ok=True)
    Git(root)("init", "--quiet", "--initial-branch=main")


def _foreign_repository(root: Path) -> Path | None:
    """The checkout that tracks this folder, unless an interrupted `init` made it."""
    checkout = projects.checkout_of(root)
    if checkout is None or (root / _UNFINISHED).exists():
        return None
    if checkout != root and Git(root).attempt("check-ignore", layout.CONFIG) is not None:
        return None
    return checkout


def _own_name(root: Path) -> str:
    """From git's address before the login name, which everyone shares in a container."""
    mailbox = (Git(root).attempt("config", "user.email") or "").partition("@")[0]
    if name := slug(re.sub(r"^\d+\+", "", mailbox)):  # GitHub's private addresses start with a number
        return name
    try:
        return slug(getpass.getuser()) or "me"
    except (KeyError, OSError):  # a container's user may have no name
        return "me"
