"""Moving between workspaces, and signing out."""

from starlette.responses import Response

from agentmem_cli.errors import NotFoundError
from agentmem_cli.hub.pages import sign_ins
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.tenants import Tenant


def workspaces(request: PageRequest) -> Response:
    tenants = sign_ins.allowed_tenants(request.server, request.sign_in)
    return request.page("workspaces", here="workspaces", tenants=tenants, facts=request.memory.status())


def switch(request: PageRequest) -> Response:
    tenant = Tenant(request.text("team"), request.text("user"))
    if tenant not in sign_ins.allowed_tenants(request.server, request.sign_in):
        raise NotFoundError("there is no such workspace")
    return sign_ins.set_cookie(
        request.server, request.http, request.redirect("/"), request.sign_in._replace(tenant=tenant)
    )


def sign_out(request: PageRequest) -> Response:
    return sign_ins.delete_cookie(request.http, request.redirect("/sign-in"))
