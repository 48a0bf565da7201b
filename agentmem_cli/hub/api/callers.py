"""Who is calling, and so which memory a request is about."""

from dataclasses import dataclass
from datetime import UTC, datetime

from agentmem_cli.hub.api.bodies import IdentityBody
from agentmem_cli.hub.api.envelope import Data, timestamp
from agentmem_cli.hub.server import HttpError, Server
from agentmem_cli.hub.tenants import Tenant, safe_name
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.assets import Asset


@dataclass(frozen=True)
class Caller:
    server: Server
    team: str  # The four ids are as the caller sent them, not yet safe as folder names.
    user: str
    agent: str
    task: str
    is_anonymous: bool  # neither a token nor the request names the user

    @classmethod
    def of(cls, server: Server, body: IdentityBody, token_user: str) -> "Caller":
        user = token_user or body.user_id
        return cls(
            server,
            team=body.team_id or server.tenants.team,
            user=user or server.tenants.served.user,
            agent=body.agent_id or DEFAULT_AGENT,
            task=body.task_id,
            is_anonymous=not user,
        )

    @property
    def tenant(self) -> Tenant:
        return Tenant(safe_name(self.team), safe_name(self.user))

    def memory(self, create: bool = False) -> Memory:
        return self.server.tenants.memory(self.tenant, create).as_(agent=safe_name(self.agent), task=self.task)

    def ids(self, task: str = "") -> Data:
        return {"team_id": self.team, "user_id": self.user, "agent_id": self.agent, "task_id": task}


def token_user(server: Server, authorization: str, needs_bearer: bool) -> str:
    """The user whose bearer token this is, or "" while no token is configured."""
    scheme, _, secret = authorization.partition(" ")
    secret = secret.strip() if scheme.lower() == "bearer" else ""
    if not secret and (needs_bearer or server.needs_tokens()):
        raise HttpError(401, "send the header `Authorization: Bearer TOKEN`")
    if not server.needs_tokens():
        return ""
    if token := server.tokens.find(secret):
        return token.user
    raise HttpError(401, "the token is unknown or was revoked")


def version_of(asset: Asset) -> int:
    return asset.version if isinstance(asset.version, int) else 1


def times_of(memory: Memory, asset: Asset) -> Data:
    """An asset is dated to the day. `updated_at` is when its file was last written here."""
    try:
        written = timestamp(datetime.fromtimestamp((memory.root / asset.path).stat().st_mtime, UTC))
    except FileNotFoundError:  # deleted since it was read
        written = timestamp(datetime.now(UTC))
    return {"created_at": f"{asset.date}T00:00:00.000Z" if asset.date else written, "updated_at": written}
