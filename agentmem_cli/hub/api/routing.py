"""The table of routes, and the one path from a request to its envelope."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from agentmem_cli import __version__
from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.api import atoms, bodies, conversations, envelope, knowledge, summaries
from agentmem_cli.hub.api.calls import Call, token_user
from agentmem_cli.hub.api.lanes import Lane, Lanes
from agentmem_cli.hub.guards import body_of
from agentmem_cli.hub.server import Refusal, Server, log_fault, status_of
from agentmem_cli.index import semantic
from agentmem_cli.workspace.limits import MIB

BODY_BYTES = MIB


class Endpoint(NamedTuple):
    body: type[bodies.Identified]
    answer: Callable[[Call, Any], envelope.Data | None]
    needs_bearer: bool = True
    batching: Callable[[Lane, Callable[[], Any]], Awaitable[Any]] | None = None


ENDPOINTS = {
    "conversation/add": Endpoint(conversations.Adding, conversations.add, batching=Lane.add),
    "conversation/query": Endpoint(bodies.Paged, conversations.query),
    "conversation/search": Endpoint(bodies.Searching, conversations.search, batching=Lane.search),
    "conversation/delete": Endpoint(conversations.Deleting, conversations.delete),
    "conversation/count": Endpoint(bodies.Timed, conversations.count),
    "atomic/search": Endpoint(atoms.TypedSearch, atoms.search, batching=Lane.search),
    "atomic/query": Endpoint(atoms.TypedPage, atoms.query),
    "atomic/update": Endpoint(atoms.Updating, atoms.update),
    "atomic/delete": Endpoint(atoms.Deleting, atoms.delete),
    "atomic/count": Endpoint(atoms.Typed, atoms.count),
    "scenario/ls": Endpoint(summaries.Listing, summaries.list_scenarios),
    "scenario/read": Endpoint(summaries.Naming, summaries.read_scenario),
    "scenario/write": Endpoint(summaries.WritingScenario, summaries.write_scenario),
    "scenario/rm": Endpoint(summaries.Naming, summaries.remove_scenario),
    "scenario/count": Endpoint(summaries.Listing, summaries.count_scenarios),
    "core/read": Endpoint(bodies.Identified, summaries.read_core),
    "core/write": Endpoint(summaries.Writing, summaries.write_core),
    "core/count": Endpoint(bodies.Identified, summaries.count_core),
    "chat-memory/clear": Endpoint(summaries.Clearing, summaries.clear),
    "tools/list": Endpoint(knowledge.Naming, knowledge.list_tools, needs_bearer=False),
    "tools/call": Endpoint(knowledge.Calling, knowledge.call_tool, needs_bearer=False),
}


def routes(server: Server) -> list[Route]:
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
    respond = partial(_respond, server, Lanes(server))
    calls = [Route(prefix + "/{name:path}", respond, methods=methods) for prefix in envelope.PREFIXES]
    return [Route("/health", lambda _: _health(server)), *calls]


def _health(server: Server) -> Response:
    workspace, distilling = server.tenants.served.workspace, not server.distiller.has_failed
    has_files, has_vectors = workspace.root.is_dir(), bool(semantic.model_name(workspace))
    return JSONResponse(
        {
            "status": "ok" if has_files and distilling else "degraded",
            "version": __version__,
            "uptime": int(time.monotonic() - server.started),
            "stores": {"vectorStore": has_files, "embeddingService": has_vectors, "ftsAvailable": has_files},
            "services": {"timerScanner": distilling, "pipelineWorker": distilling, "stateBackend": "files"},
        }
    )


async def _respond(server: Server, lanes: Lanes, request: Request) -> Response:
    endpoint = ENDPOINTS.get(request.path_params["name"])
    if endpoint is None or request.method != "POST":
        return JSONResponse({"error": f"Not found: {request.method} {request.url.path}"}, 404)
    try:
        user = token_user(server, request.headers.get("authorization", ""), endpoint.needs_bearer)
        if not request.headers.get("x-tdai-service-id"):
            raise Refusal(401, "send the header `x-tdai-service-id`, with any value")
        body = bodies.checked(endpoint.body, bodies.fields_of(await body_of(request, BODY_BYTES), request.headers))
        call = Call.of(server, body, user)
        run = partial(endpoint.batching, lanes.of(call.tenant)) if endpoint.batching else server.off_loop
        return envelope.success(await run(lambda: endpoint.answer(call, body)))
    except AgentmemError as error:
        return envelope.failure(status_of(error, 503), str(error))
    except ClientDisconnect:
        return envelope.failure(400, "the request was cut off")
    except Exception:
        log_fault(request.url.path)
        return envelope.failure(500, "internal error: the server's log has the details")
