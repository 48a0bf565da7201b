"""The two things that agentmem asks of an agent, each of which the user can turn off."""

from agentmem_cli.workspace import user
from agentmem_cli.workspace.fence import fenced

# Its first words mark it as harness text, which is never stored as the user's.
_NUDGE = (
    "Pre-compaction memory flush: the context is {share:.0%} full, and its details will soon be summarised away. "
    "Record what a later conversation should know and does not yet: each lasting lesson, decision or constraint with "
    'the agentmem `remember` tool (or `{command} remember "ONE SENTENCE"`), and each procedure that worked with '
    '`log` (or `{command} log "WHAT" --how "COMMAND"`). If there is nothing, say so in a word. Then stop.'
)
_REMINDER = "If this wish or correction will hold in later work, save it in one sentence: `{command} remember`."


def is_on(request: str) -> bool:
    """`request` is `nudge` or `reminder`, as the user's settings name them."""
    return str(user.settings("hooks").get(request, "on")).lower() not in ("off", "false", "no", "0")


def nudge(share: float, agent: str | None) -> str:
    """For when this share of the context window is spent."""
    return _NUDGE.format(share=share, command=_command(agent))


def reminder(agent: str | None) -> str:
    """For a prompt that sounds lasting. The fence keeps it from being captured as the user's words."""
    return fenced(_REMINDER.format(command=_command(agent)), notice="")


def _command(agent: str | None) -> str:
    return f"agentmem --agent {agent}" if agent else "agentmem"
