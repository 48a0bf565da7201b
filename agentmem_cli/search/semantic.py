"""Whether vectors are on for a workspace, and which model makes them. Importing this loads no model."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.workspace import user
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.root import Workspace

if TYPE_CHECKING:
    from agentmem_cli.search.embeddings import Embedder


def turn_on(workspace: Workspace) -> None:
    """Download the configured model if need be, and use it from now on."""
    from agentmem_cli.search.embeddings import DEFAULT_MODEL, download

    settings = user.settings("embeddings")
    model = str(settings.get("model") or DEFAULT_MODEL)
    if settings.get("url"):
        choice = {"model": model, "url": str(settings["url"])}
    elif Path(model).expanduser().is_dir():
        choice = dict.fromkeys(("model", "folder"), str(Path(model).expanduser().resolve()))
    else:
        choice = {"model": model, "folder": str(download(model))}
    _embedder(**choice).embed(["ready"])
    write_state(_switch(workspace), choice)


def turn_off(workspace: Workspace) -> None:
    _switch(workspace).unlink(missing_ok=True)


def model_name(workspace: Workspace) -> str:
    """The model in use, or "" while vectors are off."""
    return str(read_state(_switch(workspace)).get("model", ""))


def embedder(workspace: Workspace) -> "Embedder | None":
    """None while vectors are off. Raises AgentmemError if they are on and the model cannot be loaded."""
    choice = read_state(_switch(workspace))
    return _embedder(**choice) if choice else None


@cache
def _embedder(model: str, folder: str = "", url: str = "") -> "Embedder":
    # A search is over in milliseconds; a pool of BLAS threads would cost more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from agentmem_cli.search.embeddings import Endpoint, LocalModel

    return Endpoint(url, model, str(user.settings("embeddings").get("key") or "")) if url else LocalModel(Path(folder))


def _switch(workspace: Workspace) -> Path:
    return workspace.state / "semantic.json"
