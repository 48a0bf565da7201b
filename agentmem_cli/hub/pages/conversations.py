"""Carrying a conversation on, and the history of a source file."""

from starlette.responses import Response

from agentmem_cli.errors import DeniedError, NotFoundError
from agentmem_cli.hub.pages.browse import ROWS_PER_PAGE, asset_page
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.memory import Memory


def resume(request: PageRequest) -> Response:
    found = _served(request).at(None).resume(request.name)
    return asset_page(request, "resume", found.conversation, resumption=found)


def file(request: PageRequest) -> Response:
    path = request.text("path").strip()
    try:
        history = _served(request).why_file(path)
        memories, changes = history.memories, history.conversations
    except NotFoundError:
        memories, changes = [], []
    paged = request.paged(changes, ROWS_PER_PAGE)
    return request.page("file", here="records", path=path, memories=memories, changes=paged)


def _served(request: PageRequest) -> Memory:
    """These pages look at this machine's folders and clients, which are no business of the API's other users."""
    if not request.is_at_home:
        raise DeniedError("only the workspace that is being served has this page")
    return request.memory
