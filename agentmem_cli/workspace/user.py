"""What belongs to the user rather than to a workspace: folders, trusted settings, and the list of workspaces."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from agentmem_cli.workspace import yamltext
from agentmem_cli.workspace.files import locked, read_state, write_state
from agentmem_cli.workspace.text import decode_text


def cache_folder() -> Path:
    return _private(_folder("cache", platformdirs.user_cache_path))


def state_folder() -> Path:
    return _private(_folder("state", platformdirs.user_state_path))


def data_folder() -> Path:
    return _private(_folder("data", platformdirs.user_data_path))


def _folder(name: str, of_platform: Callable[..., Path]) -> Path:
    """`AGENTMEM_HOME` moves them all, on systems that have no XDG variables too."""
    home = os.environ.get("AGENTMEM_HOME")
    return Path(home) / name if home else of_platform("agentmem", appauthor=False)


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def personal_workspace() -> Path:
    return Path.home() / "agentmem"


def config_path() -> Path:
    return _folder("config", platformdirs.user_config_path) / "config.yaml"


def settings(section: str) -> dict[str, Any]:
    """A section of the user's config.yaml, under its variables: `AGENTMEM_LLM_URL` overrides `url` of `llm`.

    Addresses, keys and commands come only from here, never from a workspace, which may have been cloned.
    """
    path, prefix = config_path(), f"AGENTMEM_{section.upper()}_"
    config = yamltext.load(decode_text(path.read_bytes()), str(path)) if path.is_file() else {}
    variables = {name[len(prefix) :].lower(): value for name, value in os.environ.items() if name.startswith(prefix)}
    return yamltext.lower_keys(yamltext.lower_keys(config).get(section)) | variables


def register(root: Path, project: str = "") -> None:
    """Trust a workspace, and make it the one for `project`. Hooks and the proxy use no other."""
    with locked(state_folder() / "registry.lock"):
        registry = _registry()
        registry["workspaces"] = sorted({*registry.get("workspaces", []), str(root)})
        if project:
            registry.setdefault("projects", {})[project] = str(root)
        write_state(state_folder() / "registry.json", registry)


def unregister(project: str) -> None:
    with locked(state_folder() / "registry.lock"):
        registry = _registry()
        registry.get("projects", {}).pop(project, None)
        write_state(state_folder() / "registry.json", registry)


def is_registered(root: Path) -> bool:
    return str(root) in _registry().get("workspaces", [])


def workspace_for(project: str) -> Path | None:
    root = _registry().get("projects", {}).get(project)
    return Path(root) if root else None


def _registry() -> dict[str, Any]:
    return read_state(state_folder() / "registry.json")
