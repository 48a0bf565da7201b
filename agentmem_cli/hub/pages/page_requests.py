"""One request from a signed-in person, and the two ways to answer it: a page or a redirect."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.datastructures import URL, ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from agentmem_cli.capture.requests import headline
from agentmem_cli.conversations.outline import NO_REQUEST
from agentmem_cli.curate import batches, edit
from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.pages import filters, notices, sections
from agentmem_cli.hub.pages.notices import Notice
from agentmem_cli.hub.pages.sign_ins import SignIn, SignIns
from agentmem_cli.memory import Memory
from agentmem_cli.recall import labels
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import NOT_RECALLED
from agentmem_cli.workspace.standing import standing_of
from agentmem_cli.workspace.text import counted, one_line, printable

T = TypeVar("T")
Fields = ImmutableMultiDict[str, str]

# Counting the inbox checks code and proposals, which is too slow for every page. Any form resets the count.
INBOX_COUNT_SECONDS = 30

_templates = Environment(
    loader=PackageLoader("agentmem_cli.hub"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "around": filters.around,
    "breakable": filters.breakable,
    "counted": counted,
    "excerpt": filters.excerpt,
    "headline": headline,
    "layer": sections.layer_of,
    "markdown": filters.rendered,
    "number": "{:,}".format,
    "one_line": one_line,
    "printable": printable,
    "quoted": filters.quoted,
    "sentence": notices.sentence,
    "size": labels.size_of,
    "stamp": batches.stamp,
    "standing": standing_of,
    "time_span": labels.time_span,
    "triggers": filters.triggers,
}
_templates.tests |= {"approvable": edit.can_be_approved}
_templates.globals |= {
    "url": filters.address,
    "LAYERS": sections.LAYERS,
    "OTHER_SECTIONS": sections.OTHER_SECTIONS,
    "NO_REQUEST": NO_REQUEST,
    "NOT_RECALLED": NOT_RECALLED,
    "NEVER_SHARED": kinds.having(kinds.Trait.PERSONAL),
}


def render(template: str, status: int = 200, **values: object) -> Response:
    text = _templates.get_template(f"{template}.html").render(values)
    return HTMLResponse(text.encode("utf-8", "replace"), status)


@dataclass(frozen=True)
class Paged(Generic[T]):
    """One page of a list."""

    items: Sequence[T]
    start: int
    total: int
    previous: str  # the addresses of its neighbours, or ""
    next: str


@dataclass(frozen=True)
class PageRequest:
    sign_ins: SignIns
    http: Request
    sign_in: SignIn
    fields: Fields  # the form of a POST, or else the query

    @cached_property
    def memory(self) -> Memory:
        return self.sign_ins.server.tenants.memory(self.sign_in.tenant, create=self.http.method == "POST")

    @property
    def is_at_home(self) -> bool:
        """Whether this is the served workspace, and not that of another user of the API."""
        return self.sign_in.tenant == self.sign_ins.server.tenants.home

    @property
    def name(self) -> str:
        """The asset or agent that the address names."""
        return str(self.http.path_params["name"])

    @property
    def back(self) -> str:
        """The page of the Hub that a form asks to return to, or ""."""
        return self.address_in("back")

    def address_in(self, field: str) -> str:
        """A field that holds the address of a page. Another site's address counts as none."""
        address = self.text(field)
        is_local = address.startswith("/") and not address.startswith(("//", "/\\"))
        return address if is_local and address.isprintable() else ""

    def text(self, field: str) -> str:
        return self.fields.get(field, "")

    def number(self, field: str, default: int = 0) -> int:
        text = self.text(field)
        return int(text) if text.isdecimal() and len(text) < 10 else default

    def paged(self, items: Sequence[T], size: int, field: str = "from", default: int = 0) -> Paged[T]:
        """The query's `field` says where it starts. If the list has shrunk below that, it is the last page."""
        start = self.number(field, default)
        if start >= len(items):
            start = max(len(items) - 1, 0) // size * size
        previous = str(self._address.include_query_params(**{field: max(start - size, 0)})) if start else ""
        has_more = start + size < len(items)
        following = str(self._address.include_query_params(**{field: start + size})) if has_more else ""
        return Paged(items[start : start + size], start, len(items), previous, following)

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        sign_in = self.sign_in
        common = {
            "csrf": sign_in.csrf,
            "once": secrets.token_urlsafe(12),
            "this_page": str(self._address),
            "tenant": sign_in.tenant,
            "is_at_home": self.is_at_home,
            "notices": sign_in.notices,
            "refused": sign_in.refused,
            "waiting": self._inbox_count(),
        }
        sign_in.notices, sign_in.refused = [], None
        return render(template, status, **{"here": "", "query": "", "error": "", **common, **values})

    def redirect(self, address: str, *said: Notice | str) -> Response:
        self.sign_in.notices = [Notice(notice) if isinstance(notice, str) else notice for notice in said]
        return RedirectResponse(address, 303)

    def set_inbox_count(self, count: int) -> None:
        self.sign_in.inbox_count = (time.monotonic(), count)

    def _inbox_count(self) -> int:
        counted_at, count = self.sign_in.inbox_count or (float("-inf"), 0)
        if time.monotonic() - counted_at > INBOX_COUNT_SECONDS:
            with suppress(AgentmemError, OSError):  # An error page has the navigation too.
                count = len(self.memory.inbox.items())
                self.set_inbox_count(count)
        return count

    @property
    def _address(self) -> URL:
        """Without the host, and escaped as the browser sent it."""
        path, query = (self.http.scope[part].decode("latin-1") for part in ("raw_path", "query_string"))
        return URL(path).replace(query=query)
