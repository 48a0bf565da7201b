"""The record of what conversations were given: a line of JSON for each time, in the user's state folder.

It holds ids and never a memory's or a prompt's words. Hooks write to it hundreds of times a day, so this module
imports next to nothing, and a write takes no lock: one short append is never mixed with another.
"""

import json
import os
import time
from collections.abc import Mapping

LARGEST_FILE = 2 * 1024 * 1024  # bytes; the file before the current one is kept too

# The moments at which something is recorded.
START = "start"
PROMPT = "prompt"
ACTION = "action"  # before or after a command or an edit
FAILURE = "failure"  # after a command has failed
GUARD = "guard"  # a call was stopped, or the user was asked about it
MATCH = "match"  # a memory bore on a prompt or an action, and the agent had it already
REPEAT = "repeat"  # the user said what a memory already held

# What a REPEAT says of its memory.
WAS_GIVEN = "the agent had it"
WAS_NOT_GIVEN = "the agent did not have it"


def path_for(root: os.PathLike[str] | str) -> str:
    """Where a workspace's record is. A hook that has this path in a cache is spared the imports."""
    from agentmem_cli.workspace import user
    from agentmem_cli.workspace.text import digest

    return str(user.state_folder() / "usage" / f"{digest(str(root))}.jsonl")


def older_path(path: str) -> str:
    return path + ".old"


def record(
    path: str,
    moment: str,
    memories: Mapping[str, str],
    *,
    conversation: str,
    user: str,
    agent: str = "",
    project: str = "",
    tokens: int = 0,
) -> None:
    """`memories` says for each id why it came, such as "command npm install*" or, for a guard, "deny npm install*".

    `conversation` is `PARENT/SUBAGENT` for a subagent. `tokens` is the cost of all that was given. A record that
    cannot be written is dropped: the agent must get its memory all the same.
    """
    entry = {
        "time": time.time(),
        "moment": moment,
        "conversation": conversation,
        "user": user,
        "agent": agent,
        "project": project,
        "tokens": tokens,
        "memories": dict(memories),
    }
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(path, "ab", buffering=0) as stream:
            stream.write(json.dumps(entry, separators=(",", ":")).encode() + b"\n")
            is_full = stream.tell() > LARGEST_FILE
        if is_full and os.path.getsize(path) > LARGEST_FILE:  # unless another hook has just begun a new file
            os.replace(path, older_path(path))
    except OSError:
        pass
