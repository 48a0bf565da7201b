"""Writing a new atom, and editing an asset. Each page calls `Memory`, so it makes the commit that the command would."""

import difflib

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError, ConflictError, UsageError
from agentmem_cli.hub.pages import trigger_form
from agentmem_cli.hub.pages.browse import asset_page
from agentmem_cli.hub.pages.filters import address
from agentmem_cli.hub.pages.notices import Notice, sentence
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.server import status_of
from agentmem_cli.workspace import frontmatter, versions
from agentmem_cli.workspace.text import digest


def remember(request: PageRequest) -> Response:
    memory = request.memory.as_(project=request.text("project")) if request.text("project") else request.memory
    atom = memory.remember(request.text("text"), type=request.text("type") or "fact")
    notices = [Notice("Remembered.")]
    if conflicts := memory.conflicts(atom.path):
        notices.append(Notice("It may contradict what follows. If that no longer holds, retire it.", "warn", conflicts))
    return request.redirect(address("show", atom.path), *notices)


def editor(request: PageRequest) -> Response:
    source, whole = request.memory.source(request.name), bool(request.text("whole"))
    return _form(request, source if whole else frontmatter.split(source).body, whole, _base(request, source))


def save(request: PageRequest) -> Response:
    memory, text, whole = request.memory, request.text("text"), bool(request.text("whole"))
    before = memory.source(request.name)
    after = text if whole else frontmatter.set_body(before, text)
    try:
        if _base(request, before) != request.text("base"):
            raise ConflictError("it changed while you were editing it")
        if not whole:
            after = trigger_form.apply(request, memory.show(request.name), after)
        if request.text("widen"):
            return _form(request, after, True, request.text("base"))
        if not text.strip():
            raise UsageError("the text is empty: retire it or forget it instead")
        asset = memory.replace_source(request.name, before, after)
    except AgentmemError as error:
        return _refused(request, text, whole, error)
    notices = [Notice("Nothing was changed." if memory.source(asset.path) == before else "Saved.")]
    if copies := memory.teams.access(asset.path).copies:
        notices.append(Notice("Agents recall the team's copy, and not this. Share proposes this text.", "warn", copies))
    return request.redirect(_return_address(request) or address("show", asset.path), *notices)


def _refused(request: PageRequest, text: str, whole: bool, error: AgentmemError) -> Response:
    """After a conflict the form shows both texts, and its next Save goes over what is stored now."""
    source = request.memory.source(request.name)
    problem = f"Not saved. {sentence(str(error).removeprefix('not saved: '))}"
    if not isinstance(error, ConflictError):
        return _form(request, text, whole, request.text("base"), status_of(error, 409), problem=problem)
    theirs = source if whole else frontmatter.split(source).body
    changes = "\n".join(list(difflib.unified_diff(theirs.splitlines(), text.splitlines(), lineterm=""))[2:])
    return _form(request, text, whole, _base(request, source), 409, problem=problem, theirs=theirs, changes=changes)


def _form(request: PageRequest, text: str, whole: bool, base: str, status: int = 200, **trouble: str) -> Response:
    asset = request.memory.show(request.name)
    triggers = None if whole else trigger_form.of(request, asset)
    values = {"problem": "", "theirs": None, "changes": "", "triggers": triggers} | trouble
    return asset_page(
        request, "edit", asset, status, text=text, base=base, whole=whole, then=_return_address(request), **values
    )


def _return_address(request: PageRequest) -> str:
    """Not `back`: an error must show the editor again, with its text."""
    return request.address_in("then")


def _base(request: PageRequest, source: str) -> str:
    """Tells whether the file has changed since the form was made."""
    return digest(versions.unversioned(request.name, source))
