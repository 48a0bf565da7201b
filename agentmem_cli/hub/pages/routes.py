"""The table of pages, and what they all go through: signing in, reading the form, and the error page."""

from functools import partial
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from agentmem_cli.errors import AgentmemError, NotFoundError
from agentmem_cli.hub.guards import read_body
from agentmem_cli.hub.pages import (
    accounts,
    agents,
    browse,
    conversations,
    decisions,
    edit,
    graphs,
    inbox,
    search,
    share,
    start,
    usage,
)
from agentmem_cli.hub.pages.page_requests import Fields, PageRequest, render
from agentmem_cli.hub.pages.sign_ins import SignIns
from agentmem_cli.hub.pages.submissions import Page, submit
from agentmem_cli.hub.server import HttpError, Server, log_exception, status_of
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.text import unix_lines

FORM_BYTES = 4 * limits.FILE_BYTES  # URL encoding turns most bytes into three.
FORM_FIELDS = 5000  # A list has two for each row.

PAGES: dict[str, Page] = {
    "GET /": browse.overview,
    "GET /search": search.show,
    "GET /browse/{name}": browse.browse,
    "GET /show/{name:path}": browse.show,
    "GET /history/{name:path}": browse.history,
    "GET /resume/{name:path}": conversations.resume,
    "GET /file": conversations.file,
    "POST /remember": edit.remember,
    "GET /edit/{name:path}": edit.editor,
    "POST /edit/{name:path}": edit.save,
    "POST /approve/{name:path}": decisions.approve,
    "POST /retire/{name:path}": decisions.retire,
    "POST /restore/{name:path}": decisions.restore,
    "GET /forget/{name:path}": decisions.ask_to_forget,
    "POST /forget/{name:path}": decisions.forget,
    "POST /ticked": decisions.decide_ticked,
    "POST /undo": decisions.undo,
    "GET /start": start.show,
    "GET /usage": usage.overview,
    "GET /usage/{name:path}": usage.conversation,
    "POST /pin/{name:path}": usage.pin,
    "POST /trigger/{name:path}": usage.set_trigger,
    "GET /access/{name:path}": share.access,
    "GET /share/{name:path}": share.share,
    "POST /share/{name:path}": share.share,
    "GET /inbox": inbox.show,
    "POST /settle/{name:path}": decisions.settle,
    "POST /review/{name}": inbox.review,
    "POST /sync": inbox.sync,
    "GET /agents": agents.overview,
    "GET /agents/{name}": agents.show,
    "POST /equip": agents.equip,
    "POST /unequip": agents.unequip,
    "GET /graph": graphs.wiki,
    "GET /code": graphs.code,
    "GET /impact": graphs.impact,
    "GET /workspaces": accounts.workspaces,
    "POST /workspaces": accounts.switch,
    "POST /sign-out": accounts.sign_out,
}


def routes(server: Server) -> list[BaseRoute]:
    sign_ins, pages = SignIns(server), []
    for line, page in PAGES.items():
        method, path = line.split()
        pages.append(Route(path, partial(_respond, sign_ins, page), methods=[method]))
    return [
        Mount("/static", StaticFiles(packages=[("agentmem_cli.hub", "static")])),
        Route("/sign-in", partial(_sign_in, sign_ins), methods=["GET", "POST"]),
        *pages,
        Route("/{name:path}", partial(_unknown, sign_ins), methods=["GET", "POST"]),
    ]


async def _sign_in(sign_ins: SignIns, http: Request) -> Response:
    try:
        fields = await _fields(http, limits.MIB)
        key = fields.get("key", "").strip()
        sign_in = await sign_ins.server.in_thread(lambda: sign_ins.for_secret(key)) if key else None
    except AgentmemError as error:
        return _sign_in_page(status_of(error, 503), str(error))
    if sign_in:
        return sign_ins.start(sign_in, http, RedirectResponse("/", 303))
    refusal = "That link or token is not valid here. A link ends with its server."
    return _sign_in_page(401, refusal if key else "")


def _sign_in_page(status: int, error: str, unsaved: str = "") -> Response:
    return render("sign-in", status, error=error, unsaved=unsaved)


async def _signed_out(http: Request) -> Response:
    """A restart signs people out while they type, and their text must not go with it."""
    if http.method != "POST":
        return _sign_in_page(401, "")
    try:
        unsaved = (await _fields(http, limits.MIB)).get("text", "")
    except HttpError:
        unsaved = ""
    return _sign_in_page(401, "You were signed out, so nothing was changed.", unsaved)


async def _unknown(sign_ins: SignIns, http: Request) -> Response:
    def missing(_: PageRequest) -> Response:
        raise NotFoundError("there is no such page")

    if "text/html" in http.headers.get("accept", ""):
        return await _respond(sign_ins, missing, http)
    return JSONResponse({"error": f"Not found: {http.method} {http.url.path}"}, 404)


async def _respond(sign_ins: SignIns, page: Page, http: Request) -> Response:
    server = sign_ins.server
    try:
        sign_in = await server.in_thread(lambda: sign_ins.of_request(http))
    except AgentmemError as error:
        return _sign_in_page(503, str(error))
    if sign_in is None:
        return await _signed_out(http)
    request = PageRequest(sign_ins, http, sign_in, Fields())
    try:
        request = PageRequest(sign_ins, http, sign_in, await _fields(http, FORM_BYTES))
        if http.method == "POST":
            return await submit(page, request)
        return await server.in_thread(lambda: page(request))
    except AgentmemError as error:
        status, problem = status_of(error, 409), str(error)
    except Exception:
        log_exception(http.url.path)
        status, problem = 500, "the server's log has the details"
    return await server.in_thread(lambda: request.page("error", status, problem=problem, unsaved=request.text("text")))


async def _fields(http: Request, limit: int) -> Fields:
    if http.method != "POST":
        return http.query_params
    try:
        form = parse_qsl((await read_body(http, limit)).decode(), keep_blank_values=True, max_num_fields=FORM_FIELDS)
    except (ValueError, ClientDisconnect):
        raise HttpError(400, "the form could not be read") from None
    return Fields([(name, unix_lines(value)) for name, value in form])
