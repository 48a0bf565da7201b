"""What a session's frontmatter says of its conversation: the title, the branch, the folder and the changed files."""

import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from agentmem_cli.capture.sessions import MOST_FILES, TITLE_WIDTH, changed_files, parse, relative_to
from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.workspace import frontmatter, yamltext
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.projects import checkout_of
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line
from agentmem_cli.workspace.yamltext import as_list

JUST_NOW = timedelta(minutes=5)


def of(conversation: Conversation, messages: list[Message]) -> dict[str, Any]:
    """A title made of the first request is not stored: it would keep words that are later forgotten or purged."""
    files = [relative_to(conversation.cwd, file) for file in changed_files(messages)]
    branch = redact(conversation.branch or _present_branch(conversation.cwd, messages))
    branches = [redact(name) for name in conversation.branches]
    details = {
        "title": one_line(redact(conversation.title), TITLE_WIDTH),
        "branch": branch,
        "folder": redact(conversation.cwd),
        "files": list(dict.fromkeys(files))[:MOST_FILES],
    }
    return details | {"branches": branches} if len(branches) > 1 else details


def update(change: Change, path: str, details: dict[str, Any]) -> None:
    """Bring a session's frontmatter up to date. The files and branches that it names already stay."""
    text = change.read(path) or ""
    lines = yamltext.dump({name: value for name, value in details.items() if value}).splitlines()
    if set(lines) <= set(frontmatter.split(text).yaml.splitlines()):
        return  # as at most stops, which are spared PyYAML's import
    reading = frontmatter.read(text, path)
    earlier = reading.fields.get("files")
    files = [*map(str, earlier), *details["files"]] if isinstance(earlier, list) else details["files"]
    wanted = {name: value for name, value in details.items() if value}
    wanted["files"] = list(dict.fromkeys(files))[:MOST_FILES]
    earlier_branches = [*(as_list(reading.fields.get("branches")) or []), reading.fields.get("branch")]
    named = [*earlier_branches, *details.get("branches", []), details["branch"]]
    branches = list(dict.fromkeys(str(name) for name in named if name))
    if len(branches) > 1:
        wanted["branches"] = branches
    changes = {name: value for name, value in wanted.items() if reading.fields.get(name) != value}
    if changes and not reading.problem:
        change.edit(path, changes)


def drop_rewound_files(change: Change, parts: list[str]) -> None:
    """A file that only abandoned turns edited is no longer among a conversation's changed files."""
    texts = {path: change.read(path) or "" for path in parts}
    messages = [turn.message for text in texts.values() for turn in parse(text)]
    ever_changed = changed_files(replace(message, abandoned=False) for message in messages)
    rewound = set(ever_changed) - set(changed_files(messages))
    for path, text in texts.items():
        reading = frontmatter.read(text, path)
        gone = {relative_to(str(reading.fields.get("folder") or ""), file) for file in rewound}
        listed = as_list(reading.fields.get("files")) or []
        if gone.intersection(listed) and not reading.problem:
            change.edit(path, {"files": [file for file in listed if file not in gone]})


def _present_branch(cwd: str, messages: list[Message]) -> str:
    """For a client that records no branch. What is checked out now says nothing of an older conversation."""
    moment = messages[-1].moment if messages else None
    is_under_way = moment and abs(datetime.now(UTC) - moment) < JUST_NOW
    if not is_under_way or not os.path.isabs(cwd) or not os.path.isdir(cwd) or not checkout_of(Path(cwd)):
        return ""
    return Git(Path(cwd)).attempt("branch", "--show-current") or ""
