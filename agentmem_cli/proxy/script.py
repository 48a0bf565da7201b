"""For `mitmdump -s`: the addon, set up by the `proxy` section of the user's config and by `AGENTMEM_*` variables."""

import logging
from typing import Any

from mitmproxy import ctx

from agentmem_cli.errors import AgentmemError
from agentmem_cli.proxy.addon import Agentmem
from agentmem_cli.proxy.settings import Settings

settings = Settings.read()
addons = [Agentmem(settings, {}, lambda line, _: logging.getLogger("agentmem").info("%s", line))]


def running() -> None:
    """mitmproxy listens on every interface unless it is told otherwise."""
    master: Any = ctx.master
    try:
        for host, *_ in master.addons.get("proxyserver").listen_addrs():
            settings.check_listening_on(host)
    except AgentmemError as error:
        logging.getLogger("agentmem").error("%s, or add --listen-host 127.0.0.1", error)
        master.shutdown()
