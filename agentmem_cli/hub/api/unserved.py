"""The answer to a route that we do not serve. docs/api.md lists the same routes."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

# What to do instead, by the first part of a route's name.
FAMILIES = {
    "meta": "users, teams and access are managed with `agentmem team`, `share`, `equip` and `serve token`",
    "knowledge": "knowledge is added with `agentmem wiki add` and `code add`, and read through tools/call",
    "wiki": "pages are added with `agentmem wiki add`, and read through tools/call",
    "code-graph": "a repository is added with `agentmem code add`, and read through tools/call",
    "memory-prompt": "the prompts for distilling cannot be changed",
    "memory-generation-log": "`agentmem why` and `history` say where a memory came from",
    "offload": "agentmem does not compact a conversation; `agentmem flush` saves where it stands",
    "cos": "there is no object store: use scenario/read and core/read",
    "analytics": "`agentmem usage` says what was recalled",
}
# The routes without a prefix, which TencentDB's plugin for Hermes calls.
SIDECAR = {
    "/recall": "use /v3/atomic/search and /v3/core/read",
    "/capture": "use /v3/conversation/add",
    "/search/memories": "use /v3/atomic/search",
    "/search/conversations": "use /v3/conversation/search",
    "/session/end": "use /v3/skill/conversation/force-archive",
    "/seed": "use `agentmem import`",
}


def answer(request: Request, is_route: bool = False) -> Response:
    """A 404 outside the envelope, as TencentDB gives it. Its SDK shows `message`, and would hide `error`."""
    path = request.url.path
    family = request.path_params.get("name", "").partition("/")[0]
    advice = FAMILIES.get(family) or SIDECAR.get(path) or "docs/api.md lists the routes"
    if is_route:
        advice = "use POST"
    called = f"{request.method} {path}"
    return JSONResponse(
        {"error": f"Not found: {called}", "message": f"agentmem does not serve {called}: {advice}"}, 404
    )
