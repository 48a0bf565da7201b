"""How the proxy is set up: by its options, else by the user's own config. Never by a workspace."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from agentmem_cli.errors import UsageError
from agentmem_cli.network import address_of, authority
from agentmem_cli.workspace import user

PORT = 8096
ANTHROPIC, OPENAI = "https://api.anthropic.com", "https://api.openai.com"

_VERSION = re.compile(r"/v\d")
_HOST = re.compile(r"[\w.-]{1,253}(?::\d{1,5})?")
_TOKEN = re.compile(r"[\w.~-]{16,}", re.ASCII)


@dataclass(frozen=True)
class Upstream:
    scheme: str
    host: str
    port: int
    path: str

    @classmethod
    def at(cls, url: str) -> "Upstream":
        try:
            parts = urlsplit(url)
            if parts.scheme in ("http", "https") and parts.hostname and not (parts.username or parts.query):
                port = parts.port or (443 if parts.scheme == "https" else 80)
                return cls(parts.scheme, parts.hostname, port, parts.path.rstrip("/"))
        except ValueError:
            pass
        raise UsageError("an upstream must look like https://HOST[:PORT][/PATH], with no credentials and no query")

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{authority(self.host, self.port)}"

    def path_to(self, path: str) -> str:
        """An address that names its own API version, as an OpenAI base URL does, stands in for `/v1`."""
        return self.path + (path[3:] if _VERSION.search(self.path) and path.startswith("/v1/") else path)


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int | None = None
    anthropic_upstream: Upstream | None = None  # None leaves the choice to mitmproxy's reverse mode
    openai_upstream: Upstream | None = None
    intercept_hosts: tuple[str, ...] = ()
    token: str = field(default="", repr=False)
    recall: bool = False
    window: int | None = None

    @classmethod
    def read(cls, options: Mapping[str, object] = {}) -> "Settings":
        given = {**user.settings("proxy"), **{name: value for name, value in options.items() if value is not None}}
        anthropic, openai = (given.get(f"{vendor}_upstream") for vendor in ("anthropic", "openai"))
        token = str(given.get("token") or "")
        if token and not _TOKEN.fullmatch(token):
            raise UsageError("the proxy's token must be 16 or more letters, digits, dots, hyphens or underscores")
        return cls(
            str(given.get("host") or cls.host),
            _whole_number(given, "port", 0, 65535),
            Upstream.at(str(anthropic)) if anthropic else None,
            Upstream.at(str(openai)) if openai else None,
            _hosts(given.get("intercept_hosts")),
            token,
            str(given.get("recall")).lower() in ("true", "yes", "on", "1"),
            _whole_number(given, "window", 1, 10**9),
        )

    def with_clients_upstreams(self) -> "Settings":
        """A client's key belongs to the server that its variables pointed it at, unless that is this proxy."""

        def inherited(variable: str) -> Upstream | None:
            if not os.environ.get(variable):
                return None
            upstream = Upstream.at(os.environ[variable])
            is_this_proxy = is_loopback(upstream.host) and upstream.port == (self.port or PORT)
            return None if is_this_proxy else upstream

        anthropic = self.anthropic_upstream or inherited("ANTHROPIC_BASE_URL")
        openai = self.openai_upstream or inherited("OPENAI_BASE_URL")
        return replace(self, anthropic_upstream=anthropic, openai_upstream=openai)

    def check_listening_on(self, host: str) -> None:
        if not self.token and not is_loopback(host):
            raise UsageError(f"listening on {host}, beyond loopback, needs a token: set AGENTMEM_PROXY_TOKEN")

    @property
    def host_patterns(self) -> list[str]:
        """The intercepted hosts, by default those of the upstreams, as patterns for `host:port`."""
        upstreams = (self.anthropic_upstream or Upstream.at(ANTHROPIC), self.openai_upstream or Upstream.at(OPENAI))
        hosts = self.intercept_hosts or [f"{upstream.host}:{upstream.port}" for upstream in upstreams]
        return [f"^{re.escape(host)}$" if ":" in host else rf"^{re.escape(host)}:\d+$" for host in hosts]


def is_loopback(host: str) -> bool:
    if (address := address_of(host)) is None:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _whole_number(given: Mapping[str, object], name: str, least: int, most: int) -> int | None:
    if (value := given.get(name)) is None:
        return None
    if not str(value).isdecimal() or not least <= int(str(value)) <= most:
        raise UsageError(f"the proxy's {name} must be a whole number from {least} to {most:,}")
    return int(str(value))


def _hosts(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        value = str(value or "").replace(",", " ").split()
    hosts = tuple(map(str, value))
    for host in hosts:
        if not _HOST.fullmatch(host):
            raise UsageError(f"{host!r} cannot be intercepted: give HOST or HOST:PORT")
    return hosts
