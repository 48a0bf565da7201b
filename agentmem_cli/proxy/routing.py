"""What a request says to the proxy itself, in its path and headers, and where the rest of it goes."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from mitmproxy.http import Request

from agentmem_cli.proxy.settings import Settings, Upstream

HEADER = "x-agentmem-"
_PAIR = re.compile(r"/(?P<name>agent|project|task|conversation|token)/(?P<value>[^/]*)(?=/)")


@dataclass(frozen=True, slots=True, repr=False)
class RequestOptions:
    agent: str = ""
    project: str = ""
    task: str = ""
    conversation: str = ""
    token: str = ""
    memory: str = ""  # `off` passes the request through


def take_options(request: Request, from_path: bool) -> RequestOptions:
    """Remove our headers and the `/NAME/VALUE` pairs that open the path. The path has the last word."""
    named = {}
    for header in [header for header in request.headers if header.lower().startswith(HEADER)]:
        named[header.lower().removeprefix(HEADER)] = request.headers.pop(header).strip()
    while from_path and (pair := _PAIR.match(request.path)):
        named[pair["name"]] = unquote(pair["value"])
        request.path = request.path[pair.end() :]
    return RequestOptions(**{name: named[name] for name in RequestOptions.__slots__ if name in named})


def upstream_for(request: Request, settings: Settings) -> Upstream | None:
    """On a path that both vendors have, such as /v1/models, the headers tell whose key the request carries."""
    if request.path.startswith(("/v1/chat/completions", "/v1/responses")):
        return settings.openai_upstream
    if request.path.startswith(("/v1/messages", "/api/")):
        return settings.anthropic_upstream
    is_anthropics = any(header in request.headers for header in ("anthropic-version", "anthropic-beta", "x-api-key"))
    return settings.anthropic_upstream if is_anthropics else settings.openai_upstream


def send_to(request: Request, upstream: Upstream | None) -> None:
    """With no upstream, it goes where mitmproxy's reverse mode points."""
    upstream = upstream or Upstream(request.scheme, request.host, request.port, "")
    request.scheme, request.path = upstream.scheme, upstream.path_to(request.path)
    request.host, request.port = upstream.host, upstream.port  # these set the Host header too
