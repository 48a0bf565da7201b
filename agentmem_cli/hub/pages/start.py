"""The text that an agent starts a conversation with, cut into the memories that it comes from."""

import re
from typing import NamedTuple

from starlette.responses import Response

from agentmem_cli.hub.pages.agents import agent_names
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import count_tokens

_NEXT_ENTRY = re.compile(r"\n(?!  )")  # The further lines of a bullet are indented.
_LABEL = re.compile(r"\[([^\[\],\n]++)[^\[\]\n]*+\]\Z")  # as in `- The text. [atom-7f3k2m, 2026-02-03]`


class Part(NamedTuple):
    text: str
    asset: Asset | None  # None for agentmem's own words


def show(request: PageRequest) -> Response:
    memory = request.memory
    newest_first = memory.list(kinds=["atom", "scenario", "snapshot", "session"], all_projects=True)
    projects = list(dict.fromkeys(filter(None, (memory.project, *(asset.project for asset in newest_first)))))
    project = request.fields.get("project", next(iter(projects), ""))
    agent = request.text("agent") or DEFAULT_AGENT
    as_agent = memory.as_(agent=agent, project=project)
    text = as_agent.live.start_text()
    return request.page(
        "start",
        here="start",
        parts_of_text=_parts(as_agent, text),
        tokens=count_tokens(text),
        project=project,
        projects=sorted({*projects, project} - {""}),
        agent=as_agent.agent,
        agents=sorted({*agent_names(memory), as_agent.agent}),
    )


def _parts(memory: Memory, text: str) -> list[Part]:
    """Joined with line ends, they are the text again. Neighbouring lines of one file make one part."""
    entries = _NEXT_ENTRY.split(text) if text else []
    labels = [found[1] for found in map(_LABEL.search, entries) if found]
    placed = memory.loadout().items
    named = {asset.id: asset for asset in memory.list(*labels, *(item.id for item in placed), "kind:snapshot")}
    # What has no label is a document in the loadout, or is quoted from a snapshot or a log.
    texts = [(item.text, named[item.id]) for item in placed if item.id in named]
    texts += [(asset.text, asset) for asset in memory.list(kinds=["snapshot", "daily"], limit=50)]

    parts: list[Part] = []
    for entry in entries:
        asset = _source_of(entry, named, texts)
        if parts and (not entry.strip() or parts[-1].asset == asset):
            parts[-1] = Part(f"{parts[-1].text}\n{entry}", parts[-1].asset)
        else:
            parts.append(Part(entry, asset))
    return parts


def _source_of(entry: str, named: dict[str, Asset], texts: list[tuple[str, Asset]]) -> Asset | None:
    label = _LABEL.search(entry)
    if label and label[1] in named:
        return named[label[1]]
    if entry.startswith("## "):  # a section of the start text; the headings of a file are set lower
        return None
    words = entry.lstrip("# ")
    return next((asset for text, asset in texts if f"{words}\n" in f"{text}\n"), None)
