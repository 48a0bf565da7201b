"""Short-lived agentmem processes that outlive their caller, so that an agent never waits for them."""

import os
import subprocess
import sys

from agentmem_cli.workspace.actor import Actor

LONGEST_LOG = 256 * 1024


def start(actor: Actor, *arguments: str) -> subprocess.Popen[bytes] | None:
    """Run an agentmem command as this actor. `AGENTMEM_BACKGROUND=off` turns all such work off, and gives None."""
    if os.environ.get("AGENTMEM_BACKGROUND", "").lower() == "off":
        return None
    workspace, viewer = actor.workspace, actor.viewer
    identity = {"WORKSPACE": str(workspace.root), "USER": viewer.user, "AGENT": viewer.agent, "PROJECT": actor.project}
    log = workspace.state / "background.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    has_room = log.exists() and log.stat().st_size < LONGEST_LOG
    with log.open("ab" if has_room else "wb") as stream:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "agentmem_cli", *arguments],  # -P: import nothing from the current folder
            cwd=workspace.root,
            env=os.environ | {f"AGENTMEM_{name}": value for name, value in identity.items()},
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
