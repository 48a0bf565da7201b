"""Changing one asset. Each page calls `Memory`, so it makes the same commit as the command does."""

import difflib

from starlette.responses import Response

from agentmem_cli.errors import ConflictError, UsageError
from agentmem_cli.hub.pages.browse import asset_page
from agentmem_cli.hub.pages.filters import address
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.server import status_of
from agentmem_cli.workspace import frontmatter
from agentmem_cli.workspace.text import digest


def remember(request: PageRequest) -> Response:
    atom = request.memory.remember(request.text("text"), type=request.text("type") or "fact")
    return request.redirect(address("show", atom.path), "Remembered.")


def save(request: PageRequest) -> Response:
    memory, text = request.memory, request.text("text")
    before = memory.source(request.name)
    try:
        if digest(before) != request.text("base"):
            raise ConflictError("it changed while you were editing it")
        if not text.strip():
            raise UsageError("the text is empty: retire it or forget it instead")
        after = text if request.text("whole") else frontmatter.set_body(before, text)
        asset = memory.replace_source(request.name, before, after)
    except (ConflictError, UsageError) as error:
        return editor(request, text, error)
    return request.redirect(address("show", asset.path), "Saved." if after != before else "Nothing was changed.")


def editor(
    request: PageRequest, unsaved: str | None = None, error: ConflictError | UsageError | None = None
) -> Response:
    source, whole = request.memory.source(request.name), bool(request.text("whole"))
    stored = source if whole else frontmatter.split(source).body
    text = stored if unsaved is None else unsaved
    theirs, diff = None, []
    if isinstance(error, ConflictError):
        theirs, diff = stored, list(difflib.unified_diff(stored.splitlines(), text.splitlines(), lineterm=""))[2:]
    return asset_page(
        request,
        "edit",
        request.memory.show(request.name),
        status_of(error, 409) if error else 200,
        text=text,
        base=digest(source),
        whole=whole,
        error=f"Not saved: {str(error).removeprefix('not saved: ')}." if error else "",
        theirs=theirs,
        changes="\n".join(diff),
    )


def approve(request: PageRequest) -> Response:
    return request.redirect(
        address("show", request.memory.approve(request.name).path), "Approved. Agents can now recall it."
    )


def retire(request: PageRequest) -> Response:
    return request.redirect(
        address("show", request.memory.retire(request.name).path), "Retired. Agents no longer recall it."
    )


def restore(request: PageRequest) -> Response:
    return request.redirect(address("show", request.memory.restore(request.name).path), "Restored.")


def ask_to_forget(request: PageRequest) -> Response:
    asset = request.memory.show(request.name)
    return asset_page(request, "forget", asset, derived=request.memory.layers.derived_from(asset.path))


def forget(request: PageRequest) -> Response:
    forgotten = request.memory.forget(request.name)
    copies = "".join(f" The team {team} still has its copy." for team in forgotten.shared_with)
    return request.redirect("/", f"Forgot {', '.join(asset.id for asset in forgotten.assets)}.{copies}")
