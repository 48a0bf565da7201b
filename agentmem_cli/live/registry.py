"""Where hooks may work: only in a workspace or a project that the user has registered."""

import os
from pathlib import Path

from agentmem_cli.workspace import projects, user
from agentmem_cli.workspace.root import nearest


def project_key(folder: Path) -> str:
    """A folder that is in no repository is registered by its own path."""
    return projects.project_of(folder) or folder.resolve().as_posix()


def workspace_at(folder: Path, chosen: str | None = None) -> Path | None:
    """An agentmem.yaml that came with a clone counts for nothing, and choosing a workspace registers no folder."""
    near = nearest(folder.resolve())
    root = near if near and user.is_registered(near) else user.workspace_for(project_key(folder))
    if root and (chosen := chosen or os.environ.get("AGENTMEM_WORKSPACE")):
        root = Path(chosen).expanduser().resolve()
    return root if root and user.is_registered(root) else None
