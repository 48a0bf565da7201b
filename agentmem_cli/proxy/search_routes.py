"""The read-only routes by which a model searches and reads memory, as the conversation that its token names."""

import re
from urllib.parse import urlsplit

from mitmproxy.http import Request, Response

from agentmem_cli.errors import NotFoundError, UsageError
from agentmem_cli.memory import Memory
from agentmem_cli.network import same_secret
from agentmem_cli.proxy.conversations import ConversationStore, ProxiedConversation
from agentmem_cli.proxy.failures import reason
from agentmem_cli.proxy.refusals import host_of, plain
from agentmem_cli.proxy.settings import is_loopback
from agentmem_cli.proxy.workspaces import Workspaces
from agentmem_cli.recall.labels import cautions
from agentmem_cli.workspace.fence import fenced
from agentmem_cli.workspace.text import clip_tokens

PREFIX = "/agentmem/"
KEY_LENGTH = 24
SEARCH_TOKENS, READ_TOKENS = 3000, 8000

_TOKEN = re.compile(r"[0-9a-f]{56}")


def guide(conversation: ProxiedConversation) -> str:
    return (
        f"To search earlier sessions, facts and docs: `curl -sG 'http://{conversation.host}{PREFIX}search?token="
        f"{conversation.token}' --data-urlencode 'q=QUESTION'`. "
        "To read an item whole, use `read` for `search` and `id=ID`."
    )


def answer(request: Request, store: ConversationStore, workspaces: Workspaces) -> Response:
    route = {"search": _search, "read": _read}.get(request.path.partition("?")[0].removeprefix(PREFIX))
    token = request.query.get("token", "")
    conversation = store.load(token[:KEY_LENGTH]) if _TOKEN.fullmatch(token) else None
    if "origin" in request.headers:
        return plain(403, "requests from web pages are refused")
    if conversation is None or conversation.untouched or not same_secret(token, conversation.token):
        return plain(401, "this needs the token from the conversation's loadout")
    host = host_of(request)
    if not is_loopback(host) and host != urlsplit(f"//{conversation.host}").hostname:
        return plain(403, "the Host header must be the address in the conversation's loadout")
    if route is None:
        return plain(404, f"the routes are {PREFIX}search and {PREFIX}read")
    if request.method != "GET":
        return plain(405, "these routes only read: use GET")
    try:
        return plain(200, route(workspaces.of(conversation), request))
    except NotFoundError as error:
        return plain(404, reason(error))
    except UsageError as error:
        return plain(400, reason(error))
    except Exception as error:
        return plain(503, reason(error))


def _search(memory: Memory, request: Request) -> str:
    if not (query := request.query.get("q", "").strip()):
        raise UsageError("give the question as q=")
    kinds, limit = request.query.get_all("kind"), _count(request, "limit", 8)
    hits = memory.search(query, kinds=kinds, limit=limit, budget=SEARCH_TOKENS)
    entries = [f"### {hit.id}, line {hit.line} ({', '.join([hit.kind, *cautions(hit)])})\n{hit.text}" for hit in hits]
    return fenced("\n\n".join(entries) or "Nothing found.")


def _read(memory: Memory, request: Request) -> str:
    if not (reference := request.query.get("id", "").strip()):
        raise UsageError("give the item's id or path as id=")
    asset, offset = memory.show(reference), _count(request, "offset", 0)
    text = clip_tokens(asset.text[offset:], READ_TOKENS)
    rest = f"\n[… to read on, add offset={offset + len(text)}]" if offset + len(text) < len(asset.text) else ""
    return fenced(f"### {asset.id} ({asset.kind}, {asset.status})\n{text}{rest}")


def _count(request: Request, name: str, default: int) -> int:
    given = request.query.get(name, str(default))
    if not re.fullmatch(r"[0-9]{1,9}", given):
        raise UsageError(f"{name} must be a whole number")
    return int(given)
