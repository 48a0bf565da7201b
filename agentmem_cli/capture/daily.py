"""Daily logs: adding an entry, and reading a log as entries that each may name a project."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import frontmatter, markdown, templates
from agentmem_cli.workspace.actor import Actor, storable_among
from agentmem_cli.workspace.text import one_line

TITLE_WIDTH = 100

_OWN_HEADING = re.compile(r"^(?=###[ \xa0]\d\d:\d\d )", re.M)
_LABEL = re.compile(r"^(?:- )?\*\*(\w++):?\*\*:? ?(.*+)", re.M)


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    text: str  # from its heading to the next, verbatim

    @property
    def labels(self) -> dict[str, str]:
        """The first line of each `**Label:**`, by the label in lower case."""
        return {name.lower(): value.strip() for name, value in reversed(_LABEL.findall(self.text))}

    @property
    def project(self) -> str:
        return self.labels.get("project", "")


def entries(body: str, first_line: int = 1) -> Iterator[Entry]:
    # Our own headings count even after a fence that someone left open, or their project would be lost.
    sections = [section for section in _OWN_HEADING.split(body) if section]
    for section in sections or [""]:
        starts = [heading.start for heading in markdown.headings(section) if heading.level <= 3 and heading.start]
        for start, end in pairwise([0, *starts, len(section)]):
            yield Entry(first_line, section[start:end])
            first_line += section.count("\n", start, end)


def log(
    actor: Actor,
    text: str,
    how: Sequence[str] = (),
    outcome: str = "",
    lessons: Sequence[str] = (),
    tags: Sequence[str] = (),
    used: str = "",
    when: datetime | None = None,
) -> str:
    """Append an entry to the log of the day of `when`, by default today's, and give the log's path."""
    clean = storable_among([text, *how, outcome, *lessons, *tags])
    text = clean(text)
    if not text:
        raise UsageError("there is nothing to log")
    now, root = (when or datetime.now()).astimezone(), actor.workspace.root
    title = one_line(text, TITLE_WIDTH)
    values = {
        "project": actor.project,
        "task": actor.task,
        "what": "" if title == text else text,
        "how": _listed([_command(command) for command in map(clean, how) if command]),
        "used": used,
        "outcome": clean(outcome),
        "lessons": _listed(list(filter(None, map(clean, lessons)))),
        "tags": " ".join("#" + "-".join(clean(tag).lstrip("#").lower().split()) for tag in tags),
        "when": now.isoformat(" ", "milliseconds"),  # unique, so a merge never takes two entries' ends for one
    }
    # Indented, a line of the text can be taken neither for a heading nor for a label.
    values = {name: value.replace("\n", "\n    ") for name, value in values.items()}
    entry = templates.render(root, "entry", time=f"{now:%H:%M}", title=title, **values)
    if actor.project and Entry(1, entry).project != actor.project:  # a workspace's own template may lack the line
        entry += f"- **Project:** {actor.project}\n"
    with actor.workspace.change(f"Log: {title}") as change:
        path, fields = _file_of(actor, f"{now:%Y-%m-%d}")
        if change.read_bytes(path) is None:
            head = templates.render(root, "daily", date=f"{now:%Y-%m-%d}")
            change.write(path, frontmatter.compose(fields, head) if fields else head)
        change.append(path, "\n" + "\n".join(line.rstrip(" ") for line in entry.split("\n")))
    return path


def _file_of(actor: Actor, day: str) -> tuple[str, dict[str, str]]:
    """The name alone cannot say whose a log is: people also keep `2026-02-03-topic.md`."""
    user, agent = actor.viewer.user, actor.viewer.named_agent
    name, fields = day, {}
    if agent:
        name += f"-{agent}"
        fields["agent"] = agent
    if user != actor.workspace.owner:
        name += f"~{user}"
        fields["owner"] = user
    return f"memory/{name}.md", fields


def _command(command: str) -> str:
    return "\n" + markdown.code_block(command, "sh") if "\n" in command or "`" in command else f"`{command}`"


def _listed(items: list[str]) -> str:
    return items[0] if len(items) == 1 else "".join("\n- " + item.replace("\n", "\n  ") for item in items)
