"""The table of pages, and what stands before each: signing in, the CSRF check and the error page."""

from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from agentmem_cli.errors import AgentmemError, NotFoundError
from agentmem_cli.hub.guards import body_of
from agentmem_cli.hub.pages import accounts, agents, browsing, curating, graphs, inbox, passes, sharing
from agentmem_cli.hub.pages.visits import Visit, html
from agentmem_cli.hub.server import Refusal, Server, log_fault, status_of
from agentmem_cli.network import same_secret
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.text import unix_lines

FORM_BYTES = 4 * limits.FILE_BYTES  # a form spells most bytes as three


Page = Callable[[Visit], Response]

PAGES: dict[str, Page] = {
    "GET /": browsing.overview,
    "GET /search": browsing.search,
    "GET /browse/{name}": browsing.browse,
    "GET /show/{name:path}": browsing.show,
    "GET /history/{name:path}": browsing.history,
    "POST /remember": curating.remember,
    "GET /edit/{name:path}": curating.editor,
    "POST /edit/{name:path}": curating.save,
    "POST /approve/{name:path}": curating.approve,
    "POST /retire/{name:path}": curating.retire,
    "POST /restore/{name:path}": curating.restore,
    "GET /forget/{name:path}": curating.ask_to_forget,
    "POST /forget/{name:path}": curating.forget,
    "GET /access/{name:path}": sharing.access,
    "GET /share/{name:path}": sharing.share,
    "POST /share/{name:path}": sharing.share,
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
    pages = [(line.split(), page) for line, page in PAGES.items()]
    return [
        Mount("/static", StaticFiles(packages=[("agentmem_cli.hub", "static")])),
        Route("/sign-in", partial(_sign_in, server), methods=["GET", "POST"]),
        *(Route(path, partial(_respond, server, page), methods=[method]) for (method, path), page in pages),
        Route("/{name:path}", partial(_unknown, server), methods=["GET", "POST"]),
    ]


async def _sign_in(server: Server, request: Request) -> Response:
    try:
        given = await _given(request, limits.MIB)
        key = given.get("key", "").strip()
        held = await server.off_loop(lambda: passes.admit(server, key)) if key else None
    except AgentmemError as error:
        return html("sign-in", status_of(error, 503), error=str(error))
    if held:
        return passes.hand_over(server, request, RedirectResponse("/", 303), held)
    refusal = "That link or token is not valid here. A link ends with its server."
    return html("sign-in", 401, error=refusal if key else "")


async def _unknown(server: Server, request: Request) -> Response:
    def missing(_: Visit) -> Response:
        raise NotFoundError("there is no such page")

    if "text/html" in request.headers.get("accept", ""):
        return await _respond(server, missing, request)
    return JSONResponse({"error": f"Not found: {request.method} {request.url.path}"}, 404)


async def _respond(server: Server, page: Page, request: Request) -> Response:
    try:
        held = await server.off_loop(lambda: passes.of(server, request))
    except AgentmemError as error:
        return html("sign-in", 503, error=str(error))
    if held is None:
        return html("sign-in", 401, error="")
    visit = Visit(server, request, held, {})
    try:
        visit = Visit(server, request, held, await _given(request, FORM_BYTES))
        if request.method == "POST" and not same_secret(visit.text("csrf"), passes.csrf(server, held)):
            raise Refusal(403, "this form is from an earlier sign-in or another workspace: load its page again")
        return await server.off_loop(lambda: page(visit))
    except AgentmemError as error:
        return visit.page("error", status_of(error, 409), problem=str(error), unsaved=visit.text("text"))
    except Exception:
        log_fault(request.url.path)
        return visit.page("error", 500, problem="the server's log has the details", unsaved=visit.text("text"))


async def _given(request: Request, limit: int) -> dict[str, str]:
    if request.method != "POST":
        return dict(request.query_params)
    try:
        form = parse_qsl((await body_of(request, limit)).decode(), keep_blank_values=True, max_num_fields=100)
    except (ValueError, ClientDisconnect):
        raise Refusal(400, "the form could not be read") from None
    return {name: unix_lines(value) for name, value in form}
