"""Whether vectors are on for a workspace, and which model makes them. Importing this loads no model."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agentmem_cli.workspace import user
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.root import Workspace

if TYPE_CHECKING:
    from agentmem_cli.index.embeddings import Embedder

# Models differ in how alike they find texts that have nothing in common, so each is measured on these.
_UNRELATED = (
    "The nightly build failed on a missing certificate.",
    "How long should rye dough rise?",
    "She sold her bicycle before moving to the coast.",
    "Invoices are numbered by calendar year.",
    "Which moons of Saturn have an atmosphere?",
    "Rename the helper and add a test for it.",
    "The second movement is in a minor key.",
    "Tulips are planted in autumn.",
)


class Model(NamedTuple):
    name: str
    embedder: "Embedder"
    unrelated: float  # its usual cosine between unrelated texts


def turn_on(workspace: Workspace) -> None:
    """Download the configured model if need be, and use it from now on."""
    from agentmem_cli.index.embeddings import DEFAULT_MODEL, download

    settings = user.settings("embeddings")
    model = str(settings.get("model") or DEFAULT_MODEL)
    if settings.get("url"):
        choice = {"model": model, "url": str(settings["url"])}
    elif Path(model).expanduser().is_dir():
        choice = dict.fromkeys(("model", "folder"), str(Path(model).expanduser().resolve()))
    else:
        choice = {"model": model, "folder": str(download(model))}
    vectors = _embedder(**choice).embed(_UNRELATED)
    likeness = (float((vectors @ vectors.T).sum()) - len(vectors)) / (len(vectors) * (len(vectors) - 1))
    write_state(_switch(workspace), choice | {"unrelated": min(likeness, 0.95)})


def turn_off(workspace: Workspace) -> None:
    _switch(workspace).unlink(missing_ok=True)


def model_name(workspace: Workspace) -> str:
    """The model in use, or "" while vectors are off."""
    return str(read_state(_switch(workspace)).get("model", ""))


def embedder(workspace: Workspace) -> "Embedder | None":
    """None while vectors are off. Raises AgentmemError if they are on and the model cannot be loaded."""
    chosen = model(workspace)
    return chosen.embedder if chosen else None


def model(workspace: Workspace) -> Model | None:
    choice = read_state(_switch(workspace))
    unrelated = choice.pop("unrelated", 0)
    return Model(choice["model"], _embedder(**choice), unrelated) if choice else None


def seconds_to_start() -> float:
    """About how long the first vector of this process takes."""
    return 0 if _embedder.cache_info().currsize else 0.4


@cache
def _embedder(model: str, folder: str = "", url: str = "") -> "Embedder":
    # A search is over in milliseconds; a pool of BLAS threads would cost more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from agentmem_cli.index.embeddings import Endpoint, LocalModel

    if url:
        return Endpoint(url, model, str(user.settings("embeddings").get("key") or ""))
    return LocalModel(Path(folder))


def _switch(workspace: Workspace) -> Path:
    return workspace.state / "semantic.json"
