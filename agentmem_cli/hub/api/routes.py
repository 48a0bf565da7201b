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
from agentmem_cli.hub.api import (
    atoms,
    bodies,
    conversations,
    envelope,
    knowledge,
    skill_errors,
    skill_extraction,
    skill_reading,
    skill_writing,
    summaries,
    unserved,
)
from agentmem_cli.hub.api.batches import Batcher, Batchers
from agentmem_cli.hub.api.callers import Caller, token_user
from agentmem_cli.hub.guards import read_body
from agentmem_cli.hub.server import HttpError, Server, log_exception, status_of
from agentmem_cli.index import semantic
from agentmem_cli.workspace.limits import MIB

BODY_BYTES = MIB
WORK_BYTES = 8 * MIB  # 500 messages, with their tools' output
UPLOAD_BYTES = 70 * MIB  # a skill's 50 MiB of files, in base64


class Endpoint(NamedTuple):
    body: type[bodies.IdentityBody]
    answer: Callable[[Caller, Any], envelope.Data | None]
    needs_bearer: bool = True
    batching: Callable[[Batcher, Callable[[], Any]], Awaitable[Any]] | None = None
    body_bytes: int = BODY_BYTES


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
    "skill/create": Endpoint(skill_writing.CreateBody, skill_writing.create, body_bytes=UPLOAD_BYTES),
    "skill/update": Endpoint(skill_writing.UpdateBody, skill_writing.update),
    "skill/patch": Endpoint(skill_writing.PatchBody, skill_writing.patch),
    "skill/delete": Endpoint(skill_writing.DeleteBody, skill_writing.delete),
    "skill/files/write": Endpoint(skill_writing.WriteFilesBody, skill_writing.write_files, body_bytes=UPLOAD_BYTES),
    "skill/files/remove": Endpoint(skill_writing.RemoveFilesBody, skill_writing.remove_files),
    "skill/files/read": Endpoint(skill_reading.FileBody, skill_reading.read_file),
    "skill/get": Endpoint(skill_reading.GetBody, skill_reading.get),
    "skill/get-by-name": Endpoint(skill_reading.NameBody, skill_reading.get_by_name),
    "skill/list": Endpoint(skill_reading.ListBody, skill_reading.list_skills),
    "skill/search": Endpoint(skill_reading.SearchBody, skill_reading.search),
    "skill/versions": Endpoint(skill_reading.VersionsBody, skill_reading.versions),
    "skill/export": Endpoint(skill_reading.ExportBody, skill_reading.export),
    "skill/listing": Endpoint(skill_reading.ListingBody, skill_reading.listing),
    "skill/extract": Endpoint(skill_extraction.ExtractBody, skill_extraction.extract, body_bytes=WORK_BYTES),
    "skill/conversation/add": Endpoint(skill_extraction.AddBody, skill_extraction.add, body_bytes=WORK_BYTES),
    "skill/conversation/force-archive": Endpoint(skill_extraction.SessionBody, skill_extraction.force_archive),
    "tools/list": Endpoint(knowledge.KnowledgeBody, knowledge.list_tools, needs_bearer=False),
    "tools/call": Endpoint(knowledge.ToolCallBody, knowledge.call_tool, needs_bearer=False),
}


def routes(server: Server) -> list[Route]:
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
    respond = partial(_respond, server, Batchers(server))
    api = [Route(prefix + "/{name:path}", respond, methods=methods) for prefix in envelope.PREFIXES]
    sidecar = [Route(path, unserved.answer, methods=["POST"]) for path in unserved.SIDECAR]
    return [Route("/health", lambda _: _health(server)), *api, *sidecar]


def _health(server: Server) -> Response:
    workspace = server.tenants.served.workspace
    has_files, has_vectors = workspace.root.is_dir(), bool(semantic.model_name(workspace))
    is_distilling = has_files and not server.distillers.has_failed()
    return JSONResponse(
        {
            "status": "ok" if is_distilling else "degraded",
            "version": __version__,
            "uptime": int(time.monotonic() - server.started),
            "stores": {"vectorStore": has_files, "embeddingService": has_vectors, "ftsAvailable": has_files},
            "services": {"timerScanner": is_distilling, "pipelineWorker": is_distilling, "stateBackend": "files"},
        }
    )


async def _respond(server: Server, batchers: Batchers, request: Request) -> Response:
    name = request.path_params["name"]
    endpoint = ENDPOINTS.get(name)
    if endpoint is None or request.method != "POST":
        return unserved.answer(request, is_route=endpoint is not None)
    try:
        user = token_user(server, request.headers.get("authorization", ""), endpoint.needs_bearer)
        if not request.headers.get("x-tdai-service-id"):
            raise HttpError(401, "send the header `x-tdai-service-id`, with any value")
        fields = bodies.parse_fields(
            await read_body(request, endpoint.body_bytes), request.headers, endpoint.body.IN_HEADERS
        )
        body = bodies.validate(endpoint.body, fields)
        caller = Caller.of(server, body, user)
        run = partial(endpoint.batching, batchers.of(caller.tenant)) if endpoint.batching else server.in_thread
        return envelope.success(await run(lambda: endpoint.answer(caller, body)))
    except AgentmemError as error:
        if name.startswith("skill/") and (refusal := skill_errors.refusal(error)):
            return refusal
        return envelope.failure(status_of(error, 503), str(error))
    except ClientDisconnect:
        return envelope.failure(400, "the request was cut off")
    except Exception:
        log_exception(request.url.path)
        return envelope.failure(500, "internal error: the server's log has the details")
