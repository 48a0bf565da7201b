"""Creating a workspace, or adopting a folder without changing a byte of what is in it."""

import getpass
import logging
import re
from pathlib import Path

from agentmem_cli.workspace import config, layout, projects, templates, user, yamledit, yamltext
from agentmem_cli.workspace.files import write_atomic
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.root import IGNORE_ALL, Workspace
from agentmem_cli.workspace.text import slug

log = logging.getLogger("agentmem")

MERGE_RULES = """\
# Two clones may both append to these. Keep the lines of both.
/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*.md merge=union
/feedback.md merge=union
/.ledger/** merge=union
"""


def init(root: Path, owner: str = "", commit: bool | None = None) -> Workspace:
    """`commit` opts in to, or out of, commits; by default they are made only in a repository made here."""
    root = root.expanduser().resolve()
    asked = layout.checked_name(owner.lower(), "user") if owner else ""
    root.mkdir(parents=True, exist_ok=True)
    settings = root / layout.CONFIG
    is_new, is_empty = not settings.exists(), not any(root.iterdir())
    foreign = _tracking_repository(root)
    if foreign is None and commit is not False:
        Git(root)("init", "--quiet", "--initial-branch=main")
    mode = "never" if commit is False else "own" if foreign is None else "always" if commit else "never"
    if is_new:
        fields = {"format": config.FORMAT, "owner": asked or _own_name(root), "commit": mode, "budgets": config.BUDGETS}
        write_atomic(settings, yamltext.dump(fields))
    elif commit is not None:
        text = settings.read_bytes().decode("utf-8", "surrogateescape")
        write_atomic(
            settings, yamledit.set_keys(text, {"commit": mode}, str(settings)).encode("utf-8", "surrogateescape")
        )
    workspace = Workspace(root)
    if asked and asked != workspace.owner:
        log.warning("this workspace is already %s's: to change that, edit `owner` in %s", workspace.owner, settings)
    if foreign and workspace.config.commit != "own":
        log.warning(
            "this folder is in the git repository %s: whoever can read that can read private memory committed to it",
            foreign,
        )
    with workspace.change("Start the workspace") as change:
        wanted = {"memory/.gitattributes": MERGE_RULES, f"{layout.FOLDERS['session']}/.gitignore": IGNORE_ALL}
        if is_empty:
            wanted[layout.PROFILE] = templates.render(root, "memory")
        for path, content in wanted.items():
            if change.read_bytes(path) is None:
                change.write(path, content)
        if is_new or commit is not None:
            change.include(layout.CONFIG)
    user.register(root)
    return workspace


def _tracking_repository(root: Path) -> Path | None:
    checkout = projects.checkout_of(root)
    if checkout is None or (checkout != root and Git(root).attempt("check-ignore", layout.CONFIG) is not None):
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
