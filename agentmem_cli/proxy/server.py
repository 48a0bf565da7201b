"""mitmproxy embedded, with only those of its addons that a proxy for models needs."""

import asyncio
import errno
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mitmproxy.addons import core, disable_h2c, next_layer, proxyserver, tlsconfig
from mitmproxy.master import Master
from mitmproxy.options import Options

from agentmem_cli.errors import AgentmemError
from agentmem_cli.network import listening_socket
from agentmem_cli.proxy import conversations
from agentmem_cli.proxy.addon import Agentmem
from agentmem_cli.proxy.exchanges import Reporter
from agentmem_cli.proxy.settings import ANTHROPIC, OPENAI, PORT, Settings, Upstream

SWITCH_INTERVAL = 0.0005  # seconds; by default a busy worker keeps the event loop waiting for 5 ms at every read


class _Started:
    def __init__(self) -> None:
        self.event = asyncio.Event()

    def running(self) -> None:
        self.event.set()


def certificate() -> Path:
    """The certificate of the authority that intercept mode signs with. Its key lies beside it."""
    return conversations.folder() / "mitmproxy" / "mitmproxy-ca-cert.pem"


def serve(
    settings: Settings,
    intercept: bool,
    chosen: Mapping[str, str],
    report: Reporter,
    work: Callable[[int], Awaitable[int]],
) -> int:
    """Listen for as long as `work` takes, which is given the port. Then write what is queued, and give its result."""
    settings.check_listening_on(settings.host)
    port = PORT if settings.port is None else settings.port
    _check_free(settings.host, port)
    anthropic = settings.anthropic_upstream or Upstream.at(ANTHROPIC)
    openai = settings.openai_upstream or Upstream.at(OPENAI)
    settings = replace(settings, anthropic_upstream=anthropic, openai_upstream=openai)
    options = Options(
        mode=["regular" if intercept else f"reverse:{openai.origin}"],
        listen_host=settings.host,
        listen_port=port,
        confdir=str(certificate().parent),
        ssl_verify_upstream_trusted_ca=os.environ.get("SSL_CERT_FILE") or None,
    )
    sys.setswitchinterval(SWITCH_INTERVAL)
    logging.getLogger("mitmproxy").handlers = logging.getLogger("agentmem").handlers
    return asyncio.run(_serve(options, Agentmem(settings, chosen, report), work))


async def _serve(options: Options, addon: Agentmem, work: Callable[[int], Awaitable[int]]) -> int:
    master: Any = Master(options)
    server, started = proxyserver.Proxyserver(), _Started()  # type: ignore[no-untyped-call]
    needed = (core.Core(), disable_h2c.DisableH2C(), server, next_layer.NextLayer(), tlsconfig.TlsConfig())
    master.addons.add(*needed, addon, started)
    running = asyncio.create_task(master.run())
    await asyncio.wait([running, asyncio.create_task(started.event.wait())], return_when=asyncio.FIRST_COMPLETED)
    try:
        if not server.listen_addrs():
            raise AgentmemError(f"cannot listen on {options.listen_host}, port {options.listen_port}")
        return await work(server.listen_addrs()[0][1])
    finally:
        master.shutdown()
        await running
        for name in ("mitmproxy", "asyncio"):  # they report each connection that the exit cuts
            logging.getLogger(name).setLevel(logging.CRITICAL)


def on_signals(handle: Callable[[int], object]) -> None:
    """Have the running loop call `handle` when the process is asked to stop."""
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if number := getattr(signal, name, None):
            try:
                loop.add_signal_handler(number, handle, number)
            except NotImplementedError:  # Windows
                signal.signal(number, lambda caught, _: loop.call_soon_threadsafe(handle, caught))


def stopping() -> asyncio.Event:
    asked = asyncio.Event()
    on_signals(lambda _: asked.set())
    return asked


def is_free(host: str, port: int) -> bool:
    try:
        _check_free(host, port)
    except AgentmemError:
        return False
    return True


def _check_free(host: str, port: int) -> None:
    try:
        listening_socket(host, port).close()
    except OSError as error:
        why = "it is in use, so choose another with --port" if error.errno == errno.EADDRINUSE else error.strerror
        raise AgentmemError(f"cannot listen on {host}, port {port}: {why}") from None
