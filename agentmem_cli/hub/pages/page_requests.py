"""One request from a signed-in person, and the two ways to answer it: a page or a redirect."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from agentmem_cli.hub.pages import filters, sections, sign_ins
from agentmem_cli.hub.pages.sign_ins import SignIn
from agentmem_cli.hub.server import Server
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.text import one_line, printable

_NOTICE_COOKIE = "agentmem-notice"

_templates = Environment(
    loader=PackageLoader("agentmem_cli.hub"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"markdown": filters.rendered, "excerpt": filters.excerpt, "printable": printable}
_templates.filters |= {"breakable": filters.breakable, "layer": sections.layer_of, "number": "{:,}".format}
_templates.globals |= {"url": filters.address, "LAYERS": sections.LAYERS, "OTHER_SECTIONS": sections.OTHER_SECTIONS}


def render(template: str, status: int = 200, **values: object) -> Response:
    text = _templates.get_template(f"{template}.html").render(values)
    return HTMLResponse(text.encode("utf-8", "replace"), status)


@dataclass(frozen=True)
class PageRequest:
    server: Server
    http: Request
    sign_in: SignIn
    fields: Mapping[str, str]  # the form of a POST, or else the query

    @cached_property
    def memory(self) -> Memory:
        return self.server.tenants.memory(self.sign_in.tenant, create=self.http.method == "POST")

    @property
    def name(self) -> str:
        """The asset or agent that the address names."""
        return str(self.http.path_params["name"])

    def text(self, field: str) -> str:
        return self.fields.get(field, "")

    def number(self, field: str, default: int = 0) -> int:
        text = self.text(field)
        return int(text) if text.isdecimal() and len(text) < 10 else default

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        notice = unquote(self.http.cookies.get(_NOTICE_COOKIE, ""))
        common = {
            "csrf": sign_ins.csrf_token(self.server, self.sign_in),
            "tenant": self.sign_in.tenant,
            "notice": notice,
        }
        response = render(template, status, **{"here": "", "query": "", "error": "", **common, **values})
        if notice:
            response.delete_cookie(_NOTICE_COOKIE)
        return response

    def redirect(self, address: str, notice: str = "") -> Response:
        response = RedirectResponse(address, 303)
        if notice:
            response.set_cookie(_NOTICE_COOKIE, quote(one_line(notice, 300), safe=""), max_age=60, httponly=True)
        return response
