"""Who is signed in. It is all in a signed cookie, and a restart signs everyone out by changing the key."""

import base64
import hashlib
import hmac
import json
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response

from agentmem_cli.hub.server import Server
from agentmem_cli.hub.tenants import Tenant, safe_name
from agentmem_cli.network import same_secret


class SignIn(NamedTuple):
    token: str  # The id of the token that they signed in with, or "" for the link that `serve` printed.
    tenant: Tenant


def from_secret(server: Server, secret: str) -> SignIn | None:
    """For the start-up link's key, or a user's token."""
    if same_secret(secret, server.sign_in_key):
        return SignIn("", server.tenants.home)
    if token := server.tokens.find(secret):
        user = safe_name(token.user)
        own = [tenant for tenant in server.tenants.all() if tenant.user == user]
        return SignIn(token.id, own[0] if own else Tenant(server.tenants.home.team, user))
    return None


def allowed_tenants(server: Server, sign_in: SignIn) -> list[Tenant]:
    """The user's own workspaces. Without tokens anybody may act as any user, so then it is all of them."""
    user = sign_in.tenant.user if sign_in.token else server.tenants.home.user
    return [tenant for tenant in server.tenants.all() if tenant.user == user or not server.needs_tokens()]


def from_cookie(server: Server, request: Request) -> SignIn | None:
    payload, _, signature = request.cookies.get(_cookie_name(request), "").partition(".")
    if not same_secret(signature, _signature(server, "sign-in", payload)):
        return None
    token, tenant = json.loads(base64.urlsafe_b64decode(payload + "=="))
    sign_in = SignIn(token, Tenant(*tenant))
    if token:
        is_valid = any(known.id == token for known in server.tokens.all())
    else:
        is_valid = sign_in.tenant == server.tenants.home or sign_in.tenant in allowed_tenants(server, sign_in)
    return sign_in if is_valid else None


def set_cookie(server: Server, request: Request, response: Response, sign_in: SignIn) -> Response:
    payload = base64.urlsafe_b64encode(json.dumps(sign_in).encode()).decode().rstrip("=")
    value = f"{payload}.{_signature(server, 'sign-in', payload)}"
    response.set_cookie(_cookie_name(request), value, httponly=True, secure=request.url.scheme == "https")
    return response


def delete_cookie(request: Request, response: Response) -> Response:
    response.delete_cookie(_cookie_name(request))
    return response


def csrf_token(server: Server, sign_in: SignIn) -> str:
    """It names the workspace too, so a form left open in one is never applied to another."""
    return _signature(server, "csrf", json.dumps(sign_in))


def _cookie_name(request: Request) -> str:
    return f"agentmem-{request.url.port or 80}"  # a browser shares cookies among a host's ports


def _signature(server: Server, purpose: str, text: str) -> str:
    return hmac.new(server.signing_key, f"{purpose} {text}".encode("utf-8", "replace"), hashlib.sha256).hexdigest()
