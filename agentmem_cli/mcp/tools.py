"""The tools. Their docstrings are what a model reads. None of them shares, approves or changes access."""

import json
import secrets
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

from agentmem_cli.distill.prompted.handover import DistillStep
from agentmem_cli.errors import needs_extra
from agentmem_cli.mcp import conversations
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.fence import defused, fenced
from agentmem_cli.workspace.kinds import NAMES as KIND_NAMES
from agentmem_cli.workspace.selectors import split_line
from agentmem_cli.workspace.standing import is_rule
from agentmem_cli.workspace.text import clip_tokens, count_tokens

with needs_extra("mcp"):
    from pydantic import Field

REPLY_TOKENS = 6000

Kind = Annotated[str, Field(json_schema_extra={"enum": list(KIND_NAMES)})]
AtomType = Literal["fact", "decision", "constraint", "preference", "lesson", "howto"]
Reference = Annotated[str, Field(description="An id or a path, as search gives them.")]
Texts = tuple[str, ...]


class Tools:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._conversation = f"mcp-{secrets.token_hex(4)}"  # stands for one that no hook has named

    def reading(self) -> list[Callable[..., str]]:
        return [self.search, self.read, self.why, self.wake, self.code, self.resume]

    def writing(self) -> list[Callable[..., str]]:
        return [self.remember, self.log, self.snapshot, self.distill_next, self.distill_answer]

    def search(
        self,
        query: Annotated[str, Field(description="A question, keywords, an error message or a command.")] = "",
        kinds: Annotated[tuple[Kind, ...], Field(description="Only these. An atom is one distilled fact.")] = (),
        since: Annotated[str, Field(description="A date, or a span back such as 7d.")] = "",
        limit: Annotated[int, Field(ge=1, le=50)] = 8,
        all: Annotated[bool, Field(description="What is no longer current, too.")] = False,
        until: Annotated[str, Field(description="A date.")] = "",
        branch: Annotated[str, Field(description="Only the conversations on this git branch.")] = "",
        file: Annotated[str, Field(description="Only the conversations that changed this file or folder.")] = "",
    ) -> str:
        """Search the user's and the team's memory: decisions, lessons, procedures, past conversations and wiki pages.
        Use it before work that may have been done before. Gives the best passages, each with its source and date.
        With no query, it lists the latest conversations.
        """
        filters: dict[str, Any] = {"since": since or None, "until": until or None, "branch": branch, "file": file}
        if not query.strip():
            listed = self._memory.list(kinds="session", limit=limit, all=all, **filters)
            return _reply(map(conversations.heading, listed)) or "No conversation matches."
        hits = self._memory.search(query, kinds=kinds, limit=limit, all=all, budget=REPLY_TOKENS, **filters)
        return _reply(conversations.hit_lines(hits)) or "Nothing in memory matches."

    def read(self, id: Reference, line: Annotated[int, Field(ge=1, description="Start at this line.")] = 1) -> str:
        """Read a whole memory, procedure, skill, conversation or wiki page, with the pages that it links to. A long
        conversation comes as an outline, with the line at which each part starts.
        """
        line = max(line, split_line(id)[1])
        asset = self._memory.show(id)
        first = max(line, asset.line)
        text = "\n".join(asset.text.split("\n")[first - asset.line :])
        shown = clip_tokens(text, REPLY_TOKENS - 500)
        if shown != text and line == 1 and asset.kind == "session" and asset.fields["messages"]:
            return _reply(conversations.outline_lines(self._memory.outline(asset.path)))
        if shown != text:
            shown = shown.rpartition("\n")[0] or shown
            following = first + shown.count("\n") + 1
            shown += f"\n[… it goes on at line {following}]"
        return _reply([f"[{_about(asset)}]", shown, *self._links(asset)])

    def why(self, id: Reference) -> str:
        """Show the words that a memory came from, and what it replaced or was replaced by. Use it before relying on
        a memory that surprises you. For the path of a source file: the conversations that changed it, and the
        memories about it.
        """
        if self._memory.names_file(id):
            return _reply(conversations.file_history_lines(self._memory.why_file(id)))
        found = self._memory.why(id)
        lines = [f"[{_about(found.asset)}]", found.asset.summary]
        if found.asset.evidence:
            lines.append(f"\nIn their words: {found.asset.evidence}")
        for source in found.sources:
            speaker = source.speaker or "written"
            lines.append(f"\n[{source.path}:{source.line}, {speaker} on {source.date}]\n{source.text}")
        if not found.asset.evidence and not found.sources:
            lines.append("\nIt cites no source: it was written directly.")
        lines += [f"\nReplaces {older.id}: {older.summary}" for older in found.supersedes]
        lines += [f"\nReplaced by {newer.id}: {newer.summary}" for newer in found.superseded_by]
        return _reply(lines)

    def wake(self) -> str:
        """Get your bearings: your rules and notes, where you left off, and the last two days. Call it at the start
        and after a compaction, unless your context already holds an <agentmem-memory> block.
        """
        live = self._memory.live
        return live.wake(live.current() or self._conversation) or "Memory is empty."

    def code(
        self,
        query: Literal["search", "show", "callers", "callees", "impact", "map"],
        symbol: Annotated[str, Field(description="name, Class.method, path:name or a path; none for map.")] = "",
    ) -> str:
        """Ask the code graph of an indexed repository: find a symbol, show its source, list its callers or callees,
        or map the most central symbols. Before changing a symbol, `impact` gives what it reaches, the tests to run,
        and the memories attached to that code.
        """
        code = self._memory.code
        if query == "map":
            return _reply([code.map()])
        if query == "impact":
            return _reply([str(code.impact(symbol))])
        ask = {"search": code.search, "show": code.show, "callers": code.callers, "callees": code.callees}[query]
        return _reply(map(str, ask(symbol))) or "None found."  # type: ignore[operator]

    def resume(
        self, id: Annotated[str, Field(description="A conversation. By default the latest before this one.")] = ""
    ) -> str:
        """Get a short hand-over of a past conversation, from any client, when the user asks you to carry it on."""
        found = self._memory.resume(id)
        reopening = f"\n\nThe user can also reopen it with: {defused(found.command)}" if found.command else ""
        return found.handover + reopening

    def remember(
        self,
        text: Annotated[str, Field(description="One self-contained sentence that names its subject.")],
        type: AtomType = "fact",
        tags: Texts = (),
        supersedes: Annotated[Texts, Field(description="Ids of the memories that this one corrects.")] = (),
        commands: Annotated[Texts, Field(description="Commands before which it matters, as `npm install*`.")] = (),
        paths: Annotated[Texts, Field(description="Files before whose edit it matters, as in .gitignore.")] = (),
    ) -> str:
        """Keep one lasting fact, decision, constraint, preference or lesson for later conversations, with commands
        and numbers verbatim. Not for what holds only for this task, what the code itself says, or secrets.
        """
        atom = self._memory.remember(text, type=type, tags=tags, supersedes=supersedes, commands=commands, paths=paths)
        conflicts = [f"{other.summary} [{other.id}]" for other in self._memory.conflicts(atom.path)]
        warning = f" It may contradict these; if so, tell the user:\n{_reply(conflicts)}" if conflicts else ""
        return f"Remembered as {atom.id}.{warning}"

    def log(
        self,
        text: Annotated[str, Field(description="What happened.")],
        how: Annotated[Texts, Field(description="The commands that worked, verbatim and in order.")] = (),
        outcome: str = "",
        lessons: Texts = (),
        used: Annotated[str, Field(description="The id of a procedure, skill or memory that you followed.")] = "",
        worked: Annotated[bool | None, Field(description="Whether it worked.")] = None,
    ) -> str:
        """Record hard-won work in today's log, with the commands that worked, so that it can be done again."""
        path = self._memory.log(text, how=how, outcome=outcome, lessons=lessons, used=used or None, worked=worked)
        return f"Logged in {path}."

    def snapshot(
        self,
        focus: Annotated[str, Field(description="What you are working on, and how far you are.")],
        next_actions: Texts = (),
        decisions: Texts = (),
        blockers: Texts = (),
        wins: Texts = (),
        subagents: Annotated[Texts, Field(description="Those still running, and their tasks.")] = (),
        notes: Annotated[Texts, Field(description="What you would otherwise have to find out again.")] = (),
    ) -> str:
        """Save where you are, to get it back after a compaction or in the next conversation. Use it when the context
        is nearly full, and before you leave work unfinished.
        """
        flushed = self._memory.live.flush(
            focus=focus,
            next_actions=next_actions,
            decisions=decisions,
            blockers=blockers,
            wins=wins,
            subagents=subagents,
            notes=notes,
        )
        return f"Saved in {flushed.snapshot}." if flushed.snapshot else "There was nothing to save."

    def distill_next(self) -> str:
        """Only when the user asks you to distill: get the next prompt, with excerpts of their past conversations."""
        return _distill_reply(self._memory.distilling.next_step())

    def distill_answer(
        self,
        step: Annotated[str, Field(description="The step's id, which came with the prompt.")],
        answer: Annotated[dict[str, Any], Field(description="The JSON object that the prompt asks for.")],
    ) -> str:
        """Hand back your answer to a prompt from distill_next. It is checked and saved, and you get the next one."""
        return _distill_reply(self._memory.distilling.answer(step, json.dumps(answer, ensure_ascii=False)))

    def _links(self, asset: Asset) -> list[str]:
        if asset.kind != "wiki":
            return []
        found = self._memory.wiki.links(asset.path)
        sides = (("Links to", found.links), ("Linked from", found.backlinks))
        return [f"{side}: {', '.join(page.path for page in pages[:20])}" for side, pages in sides if pages]


def _distill_reply(step: DistillStep) -> str:
    saved = f"Saved: {step.report.totals()}.\n" if step.report.sources else ""
    return saved + step.for_an_agent(f'Hand your answer to distill_answer, with the step "{step.id}".')


def _about(asset: Asset) -> str:
    rule = "rule" if asset.kind == "atom" and asset.status == "active" and is_rule(asset) else ""
    return ", ".join(filter(None, (asset.id, rule, asset.type or asset.kind, asset.status, asset.date, asset.team)))


def _reply(lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    if count_tokens(text) > REPLY_TOKENS:
        text = clip_tokens(text, REPLY_TOKENS) + "\n[… cut short: ask for less]"
    return fenced(text) if text else ""
