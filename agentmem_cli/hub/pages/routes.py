"""The table of pages, and what they all go through: signing in, the CSRF check and the error page."""

from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from agentmem_cli.errors import AgentmemError, NotFoundError
from agentmem_cli.hub.guards import read_body
from agentmem_cli.hub.pages import accounts, agents, browse, edit, graphs, inbox, share, sign_ins
from agentmem_cli.hub.pages.page_requests import PageRequest, render
from agentmem_cli.hub.server import HttpError, Server, log_exception, status_of
from agentmem_cli.network import same_secret
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.text import unix_lines

FORM_BYTES = 4 * limits.FILE_BYTES  # URL encoding turns most bytes into three.


Page = Callable[[PageRequest], Response]

PAGES: dict[str, Page] = {
    "GET /": browse.overview,
    "GET /search": browse.search,
    "GET /browse/{name}": browse.browse,
    "GET /show/{name:path}": browse.show,
    "GET /history/{name:path}": browse.history,
    "POST /remember": edit.remember,
    "GET /edit/{name:path}": edit.editor,
    "POST /edit/{name:path}": edit.save,
    "POST /approve/{name:path}": edit.approve,
    "POST /retire/{name:path}": edit.retire,
    "POST /restore/{name:path}": edit.restore,
    "GET /forget/{name:path}": edit.ask_to_forget,
    "POST /forget/{name:path}": edit.forget,
    "GET /access/{name:path}": share.access,
    "GET /share/{name:path}": share.share,
    "POST /share/{name:path}": share.share,
    "GET /inbox": inbox.show,
    "POST /settle/{name:path}": inbox.settle,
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
    pages = []
    for line, page in PAGES.items():
        method, path = line.split()
        pages.append(Route(path, partial(_respond, server, page), methods=[method]))
    return [
        Mount("/static", StaticFiles(packages=[("agentmem_cli.hub", "static")])),
        Route("/sign-in", partial(_sign_in, server), methods=["GET", "POST"]),
        *pages,
        Route("/{name:path}", partial(_unknown, server), methods=["GET", "POST"]),
    ]


async def _sign_in(server: Server, request: Request) -> Response:
    try:
        fields = await _fields(request, limits.MIB)
        key = fields.get("key", "").strip()
        sign_in = await server.in_thread(lambda: sign_ins.from_secret(server, key)) if key else None
    except AgentmemError as error:
        return render("sign-in", status_of(error, 503), error=str(error))
    if sign_in:
        return sign_ins.set_cookie(server, request, RedirectResponse("/", 303), sign_in)
    refusal = "That link or token is not valid here. A link ends with its server."
    return render("sign-in", 401, error=refusal if key else "")


async def _unknown(server: Server, request: Request) -> Response:
    def missing(_: PageRequest) -> Response:
        raise NotFoundError("there is no such page")

    if "text/html" in request.headers.get("accept", ""):
        return await _respond(server, missing, request)
    return JSONResponse({"error": f"Not found: {request.method} {request.url.path}"}, 404)


async def _respond(server: Server, page: Page, http: Request) -> Response:
    try:
        sign_in = await server.in_thread(lambda: sign_ins.from_cookie(server, http))
    except AgentmemError as error:
        return render("sign-in", 503, error=str(error))
    if sign_in is None:
        return render("sign-in", 401, error="")
    request = PageRequest(server, http, sign_in, {})
    try:
        request = PageRequest(server, http, sign_in, await _fields(http, FORM_BYTES))
        if http.method == "POST" and not same_secret(request.text("csrf"), sign_ins.csrf_token(server, sign_in)):
            raise HttpError(403, "this form is from an earlier sign-in or another workspace: load its page again")
        return await server.in_thread(lambda: page(request))
    except AgentmemError as error:
        return request.page("error", status_of(error, 409), problem=str(error), unsaved=request.text("text"))
    except Exception:
        log_exception(http.url.path)
        return request.page("error", 500, problem="the server's log has the details", unsaved=request.text("text"))


async def _fields(http: Request, limit: int) -> dict[str, str]:
    if http.method != "POST":
        return dict(http.query_params)
    try:
        form = parse_qsl((await read_body(http, limit)).decode(), keep_blank_values=True, max_num_fields=100)
    except (ValueError, ClientDisconnect):
        raise HttpError(400, "the form could not be read") from None
    return {name: unix_lines(value) for name, value in form}
