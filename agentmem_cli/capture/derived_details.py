"""What is read off a session's messages when it is indexed: its title, its time and its size.

The first release recorded no branch and no files, so for its sessions those are read off the tool calls too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from agentmem_cli.capture import requests, sessions
from agentmem_cli.capture.sessions import MOST_FILES, TITLE_WIDTH, Turn
from agentmem_cli.clients.messages import Message, Tool
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.ledger import MASK

# A conversation that has gone this far without a request got its task in some other way, such as an attached file.
MESSAGES_BEFORE_REQUEST = 20

_TRUNKS = ("main", "master", "trunk", "develop", "HEAD")  # these names say nothing of the work
# How git names the branch that is checked out, after `status`, `switch` and `commit`.
_BRANCH_IN_OUTPUT = re.compile(
    r"^(?:On branch |Switched to (?:a new )?branch '|\[(?=\S++ (?:\(root-commit\) )?[0-9a-f]{7,40}\] ))([^\s']++)", re.M
)


def with_details(session: Asset) -> Asset:
    """What its frontmatter says wins."""
    turns = sessions.parse(session.text)
    messages = [turn.message for turn in turns]
    details: dict[str, Any] = {"branch": None, "folder": None, "files": []}
    if "files" not in session.fields:
        details |= _from_tool_calls(messages)
    details |= {"started": _first_time(messages), "ended": _first_time(reversed(messages))}
    details["messages"] = len({turn.anchor for turn in turns})
    fields, title = details | session.fields, session.title
    if not session.fields.get("title") and _has_default_heading(session):
        title = _title_of(turns, str(fields["branch"] or "")) or title
    return replace(session, title=title, fields=fields)


def _has_default_heading(session: Asset) -> bool:
    """Any other heading is a person's own title."""
    return not session.title or session.title.startswith(sessions.DEFAULT_TITLE)


def _title_of(turns: Sequence[Turn], branch: str) -> str:
    return next(filter(None, (requests.headline(text, TITLE_WIDTH) for text in _possible_titles(turns, branch))), "")


def _possible_titles(turns: Sequence[Turn], branch: str) -> Iterator[str]:
    """The best first."""
    opening = [turn for turn in turns if turn.number < turns[0].number + MESSAGES_BEFORE_REQUEST]
    yield from _requests(opening)
    if branch and branch not in _TRUNKS:
        yield f"Work on {branch}"
    yield from _requests(turns[len(opening) :])
    for turn in turns:
        if turn.message.is_own_words or (turn.message.role == "assistant" and not turn.message.abandoned):
            yield turn.message.text.replace(MASK, "")


def _requests(turns: Sequence[Turn]) -> Iterator[str]:
    for _, parts in groupby(turns, lambda turn: turn.anchor):
        yield requests.request_in(part.message for part in parts)


def _first_time(messages: Iterable[Message]) -> str | None:
    moments = (message.moment for message in messages)
    return next((moment.isoformat(timespec="seconds") for moment in moments if moment), None)


def _from_tool_calls(messages: Sequence[Message]) -> dict[str, Any]:
    branches = []
    for message in messages:
        if message.role == "tool" and message.name == Tool.RUN and "git " in message.target:
            branches += _BRANCH_IN_OUTPUT.findall(message.text)
    files = list(dict.fromkeys(sessions.changed_files(messages)))[:MOST_FILES]
    details = {"files": files, "branch": branches[-1] if branches else None}
    if len(set(branches)) > 1:
        details["branches"] = list(dict.fromkeys(branches))
    return details
