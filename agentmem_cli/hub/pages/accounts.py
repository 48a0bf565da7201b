"""Moving between workspaces, and signing out."""

from starlette.responses import Response

from agentmem_cli.errors import NotFoundError
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.pages.sign_ins import SignIn
from agentmem_cli.hub.tenants import Tenant


def workspaces(request: PageRequest) -> Response:
    tenants = request.sign_ins.allowed_tenants(request.sign_in)
    return request.page("workspaces", here="workspaces", tenants=tenants, facts=request.memory.status())


def switch(request: PageRequest) -> Response:
    """It is a new sign-in, so a form left open in one workspace is never applied to another."""
    tenant = Tenant(request.text("team"), request.text("user"))
    if tenant not in request.sign_ins.allowed_tenants(request.sign_in):
        raise NotFoundError("there is no such workspace")
    return request.sign_ins.start(SignIn(request.sign_in.token, tenant), request.http, request.redirect("/"))


def sign_out(request: PageRequest) -> Response:
    return request.sign_ins.end(request.sign_in, request.http, request.redirect("/sign-in"))
