"""One request from a signed-in person, and the two ways to answer it: a page, or a step on to another."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from agentmem_cli.hub.pages import markup, passes, sections
from agentmem_cli.hub.pages.passes import Pass
from agentmem_cli.hub.server import Server
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.text import one_line, printable

_NOTICE = "agentmem-notice"

_templates = Environment(
    loader=PackageLoader("agentmem_cli.hub"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"markdown": markup.rendered, "excerpt": markup.excerpt, "printable": printable}
_templates.filters |= {"breakable": markup.breakable, "layer": sections.layer_of, "number": "{:,}".format}
_templates.globals |= {"url": markup.address, "LAYERS": sections.LAYERS, "SHELVES": sections.SHELVES}


def html(template: str, status: int = 200, **values: object) -> Response:
    text = _templates.get_template(f"{template}.html").render(values)
    return HTMLResponse(text.encode("utf-8", "replace"), status)


@dataclass(frozen=True)
class Visit:
    server: Server
    request: Request
    held: Pass
    given: Mapping[str, str]  # the query, and the form if one was sent

    @cached_property
    def memory(self) -> Memory:
        return self.server.tenants.memory(self.held.tenant, create=self.request.method == "POST")

    @property
    def name(self) -> str:
        """The asset or agent that the address names."""
        return str(self.request.path_params["name"])

    def text(self, field: str) -> str:
        return self.given.get(field, "")

    def number(self, field: str, otherwise: int = 0) -> int:
        text = self.text(field)
        return int(text) if text.isdecimal() and len(text) < 10 else otherwise

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        notice = unquote(self.request.cookies.get(_NOTICE, ""))
        frame = {"csrf": passes.csrf(self.server, self.held), "tenant": self.held.tenant, "notice": notice}
        response = html(template, status, **{"here": "", "query": "", "error": "", **frame, **values})
        if notice:
            response.delete_cookie(_NOTICE)
        return response

    def go(self, address: str, notice: str = "") -> Response:
        response = RedirectResponse(address, 303)
        if notice:
            response.set_cookie(_NOTICE, quote(one_line(notice, 300), safe=""), max_age=60, httponly=True)
        return response
