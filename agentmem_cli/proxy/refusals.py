"""Who may use the proxy. Any web page can reach loopback, so being local is not enough."""

import base64

from mitmproxy.http import Request, Response

from agentmem_cli.network import hostname_in, same_secret
from agentmem_cli.proxy.settings import is_loopback


def refusal(request: Request, offered: str, token: str) -> Response | None:
    """For a request to the base URL. Where there is a token it decides alone, since no web page has it."""
    if token:
        how = "send it in an x-agentmem-token header, or start the base URL's path with /token/TOKEN"
        return None if same_secret(offered, token) else plain(401, f"this proxy needs its token: {how}")
    if not is_loopback(host_of(request)):
        return plain(403, "the Host header must be a loopback address")
    origin = request.headers.get("origin", "")
    is_web_page = origin == "null" or origin.lower().startswith(("http:", "https:"))  # desktop apps have other schemes
    if is_web_page and not is_loopback(hostname_in(origin)):
        return plain(403, "requests from web pages are refused")
    return None


def tunnel_refusal(request: Request, token: str) -> Response | None:
    """For a request to HTTPS_PROXY, whose password is the token."""
    if not token:
        return None
    try:
        credentials = base64.b64decode(request.headers.pop("proxy-authorization", "").partition(" ")[2]).decode()
    except ValueError:
        credentials = ""
    if same_secret(credentials.partition(":")[2], token):
        return None
    response = plain(407, "this proxy needs its token: use http://agentmem:TOKEN@HOST:PORT")
    response.headers["proxy-authenticate"] = 'Basic realm="agentmem"'
    return response


def host_of(request: Request) -> str:
    return hostname_in(f"//{request.host_header or ''}")


def plain(status: int, text: str) -> Response:
    """An answer from the proxy itself."""
    headers = {"content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff"}
    text = f"agentmem: {text}" if status >= 400 else text
    return Response.make(status, f"{text}\n".encode(errors="replace"), headers | {"cache-control": "no-store"})
