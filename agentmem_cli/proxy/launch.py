"""Pointing a client at the proxy, and running one that is."""

import asyncio
import os
import shutil
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import certifi

from agentmem_cli import clients
from agentmem_cli.errors import AgentmemError
from agentmem_cli.network import reached_at
from agentmem_cli.proxy.server import certificate, on_signals
from agentmem_cli.workspace.files import write_atomic

_TRUST_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")


def variables(host: str, port: int, intercept: bool, token: str = "") -> dict[str, str]:
    address = reached_at(host, port)
    if not intercept:
        base = f"http://{address}/token/{token}" if token else f"http://{address}"
        return {"ANTHROPIC_BASE_URL": base, "OPENAI_BASE_URL": f"{base}/v1"}
    # Some variables replace the authorities that a client trusts, and it needs those for the hosts that are tunnelled.
    bundle, trusted = certificate().with_name("bundle.pem"), Path(os.environ.get("SSL_CERT_FILE") or certifi.where())
    if trusted != bundle:
        write_atomic(bundle, trusted.read_bytes() + b"\n" + certificate().read_bytes(), durable=False)
    proxy = f"http://agentmem:{token}@{address}" if token else f"http://{address}"
    return {"HTTPS_PROXY": proxy, **dict.fromkeys(_TRUST_VARIABLES, str(bundle))}


def located(command: Sequence[str]) -> list[str]:
    if (program := shutil.which(command[0])) is None:
        raise AgentmemError(f"there is no command {command[0]!r} to run")
    return [program, *command[1:]]


async def run(command: Sequence[str], proxy_variables: Mapping[str, str], chosen: Mapping[str, str]) -> int:
    """Gives the client's exit code. Its own `agentmem` commands act as the proxy does."""
    environment = {"CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1", **os.environ, **proxy_variables}
    environment |= {f"AGENTMEM_{name.upper()}": value for name, value in chosen.items()}
    if "workspace" in chosen:
        environment["AGENTMEM_WORKSPACE"] = str(Path(chosen["workspace"]).expanduser().resolve())
    if "HTTPS_PROXY" in proxy_variables:
        environment["https_proxy"] = proxy_variables["HTTPS_PROXY"]
    elif known := clients.find(Path(command[0]).stem):
        command = [command[0], *known.proxy_arguments(proxy_variables["OPENAI_BASE_URL"]), *command[1:]]
    client = await asyncio.create_subprocess_exec(*command, env=environment)

    def pass_on(number: int) -> None:
        if number != signal.SIGINT or not os.isatty(0):  # a terminal has sent Ctrl-C to the client itself
            with suppress(ProcessLookupError, ValueError):
                client.send_signal(number)

    on_signals(pass_on)
    code = await client.wait()
    return 128 - code if code < 0 else code
