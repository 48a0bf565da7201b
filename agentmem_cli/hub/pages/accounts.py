"""Moving between workspaces, and signing out."""

from starlette.responses import Response

from agentmem_cli.errors import NotFoundError
from agentmem_cli.hub.pages import passes
from agentmem_cli.hub.pages.visits import Visit
from agentmem_cli.hub.tenants import Tenant


def workspaces(visit: Visit) -> Response:
    reach = passes.within_reach(visit.server, visit.held)
    return visit.page("workspaces", here="workspaces", reach=reach, facts=visit.memory.status())


def switch(visit: Visit) -> Response:
    tenant = Tenant(visit.text("team"), visit.text("user"))
    if tenant not in passes.within_reach(visit.server, visit.held):
        raise NotFoundError("there is no such workspace")
    return passes.hand_over(visit.server, visit.request, visit.go("/"), visit.held._replace(tenant=tenant))


def sign_out(visit: Visit) -> Response:
    return passes.hand_over(visit.server, visit.request, visit.go("/sign-in"), None)
