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
from agentmem_cli.hub.api.batches import Batcher, Batchers
from agentmem_cli.hub.api.callers import Caller, token_user
from agentmem_cli.hub.guards import read_body
from agentmem_cli.hub.server import HttpError, Server, log_exception, status_of
from agentmem_cli.index import semantic
from agentmem_cli.workspace.limits import MIB

BODY_BYTES = MIB


class Endpoint(NamedTuple):
    body: type[bodies.IdentityBody]
    answer: Callable[[Caller, Any], envelope.Data | None]
    needs_bearer: bool = True
    batching: Callable[[Batcher, Callable[[], Any]], Awaitable[Any]] | None = None


ENDPOINTS = {
    "conversation/add": Endpoint(conversations.AddBody, conversations.add, batching=Batcher.add),
    "conversation/query": Endpoint(bodies.PageBody, conversations.query),
    "conversation/search": Endpoint(bodies.SearchBody, conversations.search, batching=Batcher.search),
    "conversation/delete": Endpoint(conversations.DeleteBody, conversations.delete),
    "conversation/count": Endpoint(bodies.PeriodBody, conversations.count),
    "atomic/search": Endpoint(atoms.AtomSearchBody, atoms.search, batching=Batcher.search),
    "atomic/query": Endpoint(atoms.AtomPageBody, atoms.query),
    "atomic/update": Endpoint(atoms.UpdateBody, atoms.update),
    "atomic/delete": Endpoint(atoms.DeleteBody, atoms.delete),
    "atomic/count": Endpoint(atoms.AtomsBody, atoms.count),
    "scenario/ls": Endpoint(summaries.ListBody, summaries.list_scenarios),
    "scenario/read": Endpoint(summaries.PathBody, summaries.read_scenario),
    "scenario/write": Endpoint(summaries.ScenarioBody, summaries.write_scenario),
    "scenario/rm": Endpoint(summaries.PathBody, summaries.remove_scenario),
    "scenario/count": Endpoint(summaries.ListBody, summaries.count_scenarios),
    "core/read": Endpoint(bodies.IdentityBody, summaries.read_core),
    "core/write": Endpoint(summaries.ContentBody, summaries.write_core),
    "core/count": Endpoint(bodies.IdentityBody, summaries.count_core),
    "chat-memory/clear": Endpoint(summaries.ClearBody, summaries.clear),
    "tools/list": Endpoint(knowledge.KnowledgeBody, knowledge.list_tools, needs_bearer=False),
    "tools/call": Endpoint(knowledge.ToolCallBody, knowledge.call_tool, needs_bearer=False),
}


def routes(server: Server) -> list[Route]:
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
    respond = partial(_respond, server, Batchers(server))
    api = [Route(prefix + "/{name:path}", respond, methods=methods) for prefix in envelope.PREFIXES]
    return [Route("/health", lambda _: _health(server)), *api]


def _health(server: Server) -> Response:
    workspace = server.tenants.served.workspace
    has_files, has_vectors = workspace.root.is_dir(), bool(semantic.model_name(workspace))
    return JSONResponse(
        {
            "status": "ok" if has_files else "degraded",
            "version": __version__,
            "uptime": int(time.monotonic() - server.started),
            "stores": {"vectorStore": has_files, "embeddingService": has_vectors, "ftsAvailable": has_files},
            "services": {"timerScanner": has_files, "pipelineWorker": has_files, "stateBackend": "files"},
        }
    )


async def _respond(server: Server, batchers: Batchers, request: Request) -> Response:
    endpoint = ENDPOINTS.get(request.path_params["name"])
    if endpoint is None or request.method != "POST":
        return JSONResponse({"error": f"Not found: {request.method} {request.url.path}"}, 404)
    try:
        user = token_user(server, request.headers.get("authorization", ""), endpoint.needs_bearer)
        if not request.headers.get("x-tdai-service-id"):
            raise HttpError(401, "send the header `x-tdai-service-id`, with any value")
        fields = bodies.parse_fields(await read_body(request, BODY_BYTES), request.headers)
        body = bodies.validate(endpoint.body, fields)
        caller = Caller.of(server, body, user)
        run = partial(endpoint.batching, batchers.of(caller.tenant)) if endpoint.batching else server.in_thread
        return envelope.success(await run(lambda: endpoint.answer(caller, body)))
    except AgentmemError as error:
        return envelope.failure(status_of(error, 503), str(error))
    except ClientDisconnect:
        return envelope.failure(400, "the request was cut off")
    except Exception:
        log_exception(request.url.path)
        return envelope.failure(500, "internal error: the server's log has the details")
