import logging
import os
import threading
from dataclasses import replace
from logging.handlers import RotatingFileHandler
from typing import Annotated

from typer import Argument, Exit, Option

from agentmem_cli.cli import context, output
from agentmem_cli.errors import needs_extra
from agentmem_cli.proxy import conversations
from agentmem_cli.proxy.settings import PORT, Settings
from agentmem_cli.proxy.token_totals import TokenTotals
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.limits import MIB


def command(
    client: Annotated[
        list[str] | None, Argument(metavar="-- COMMAND", help="Run this client through the proxy, then stop.")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help=f"Listen here, not on {PORT}. 0 takes a free port.")] = None,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Not 127.0.0.1. Beyond loopback it needs AGENTMEM_PROXY_TOKEN.")
    ] = None,
    anthropic_upstream: Annotated[str | None, Option(metavar="URL", help="Where /v1/messages goes.")] = None,
    openai_upstream: Annotated[
        str | None, Option(metavar="URL", help="Where /v1/chat/completions and /v1/responses go.")
    ] = None,
    intercept: Annotated[bool, Option("--intercept", help="Serve as HTTPS_PROXY, not as a base URL.")] = False,
    intercept_hosts: Annotated[
        list[str] | None,
        Option("--intercept-host", metavar="HOST", help="Open this host, not the two upstreams. Repeatable."),
    ] = None,
    recall: Annotated[bool, Option("--recall", help="For clients with no tools, add memory to each prompt.")] = False,
    window: Annotated[
        int | None, Option(metavar="TOKENS", help="The model's context window. Past 80% of it, a snapshot is saved.")
    ] = None,
    script: Annotated[bool, Option("--script", help="Print the addon's path, for `mitmdump -s`.")] = False,
) -> None:
    """Give memory to any client of the Anthropic or OpenAI API, with no change to the client.

    Example: `agentmem proxy -- claude`
    """
    if script:
        output.out(os.path.join(os.path.dirname(conversations.__file__), "script.py"))
        return
    for role in ("user", "agent"):
        if name := context.chosen.get(role):
            layout.checked_name(name.lower(), role)
    intercept = intercept or bool(intercept_hosts)
    options: dict[str, object] = {
        "host": host,
        "port": port,
        "intercept_hosts": intercept_hosts,
        "window": window,
        "recall": recall or None,
        "anthropic_upstream": anthropic_upstream,
        "openai_upstream": openai_upstream,
    }
    with needs_extra("proxy"):
        if client:
            raise Exit(_run_client(client, options, intercept))
        _listen(Settings.read(options), intercept)


def _listen(settings: Settings, intercept: bool) -> None:
    from agentmem_cli.proxy import launch, server  # these need the `proxy` extra

    async def until_stopped(port: int) -> int:
        stopped = server.stopping()
        placeholder = "TOKEN" if settings.token else ""
        for name, value in launch.variables(settings.host, port, intercept, placeholder).items():
            output.out(f"{name}={value}")
        output.finish_streams()
        output.note("Give these variables to a client. Ctrl-C stops the proxy.")
        await stopped.wait()
        return 0

    terminal = logging.StreamHandler()
    logging.getLogger("agentmem").handlers = [terminal]
    server.serve(settings, intercept, context.chosen, _RequestLog(terminal).add, until_stopped)


def _run_client(client: list[str], options: dict[str, object], intercept: bool) -> int:
    """The terminal is the client's, so the lines go to a file, and only their sum is printed."""
    from agentmem_cli.proxy import launch, server  # these need the `proxy` extra

    client = launch.located(client)
    settings = Settings.read(options).with_clients_upstreams()
    if settings.port is None and not server.is_free(settings.host, PORT):
        settings = replace(settings, port=0)
    conversations.folder().mkdir(exist_ok=True)
    log = RotatingFileHandler(conversations.folder() / "proxy.log", maxBytes=MIB, backupCount=1, encoding="utf-8")
    lines = _RequestLog(log)

    async def run(port: int) -> int:
        logging.getLogger("agentmem").handlers[:] = [log]
        variables = launch.variables(settings.host, port, intercept, settings.token)
        return await launch.run(client, variables, context.chosen)

    code = server.serve(settings, intercept, context.chosen, lines.add, run)
    output.note(f"agentmem: {lines.totals}; see {log.baseFilename}")
    return code


class _RequestLog:
    def __init__(self, handler: logging.Handler) -> None:
        handler.setFormatter(logging.Formatter("%(asctime)s  %(message)s", "%H:%M:%S"))
        self._handler = handler
        self._lock = threading.Lock()
        self.totals = TokenTotals()

    def add(self, line: str, spent: TokenTotals) -> None:
        with self._lock:
            self.totals += spent
        self._handler.handle(logging.makeLogRecord({"msg": line}))
