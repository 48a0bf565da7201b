"""`memory.live`: serving a conversation that is under way. A conversation is known by the id its client gave it."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentmem_cli import clients
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.handle import SHORT_WAIT, WorkspaceHandle
from agentmem_cli.live import conversations, requests
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.text import BYTES_PER_TOKEN, digest

# Each hook pays for every import, so the rest are made where they are used.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from subprocess import Popen

    from agentmem_cli.clients.messages import Conversation
    from agentmem_cli.connections.api import Clients
    from agentmem_cli.connections.project_files import ProjectFiles
    from agentmem_cli.index.view import View
    from agentmem_cli.live.actions import Actions
    from agentmem_cli.live.context_window import WindowUsage
    from agentmem_cli.live.flush import Flushed
    from agentmem_cli.live.injection import Context
    from agentmem_cli.live.start_text import StartText
    from agentmem_cli.loadout.candidates import Circumstances
    from agentmem_cli.loadout.render import Loadout
    from agentmem_cli.workspace.worktrees import Worktree

# Why a flush was made, as the daily log says it.
BEFORE_COMPACTION = "before compaction"
AFTER_COMPACTION = "after compaction"
NEARLY_FULL = "with the context nearly full"
AT_THE_END = "at the end"

START_WAIT_SECONDS = 2


class Live:
    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle
        self._agents_handle = replace(handle, agent=handle.agent or DEFAULT_AGENT)

    @property
    def clients(self) -> Clients:
        """Connecting clients, and moving memory from and to them."""
        from agentmem_cli.connections.api import Clients

        return Clients(self._handle)

    @property
    def project_files(self) -> ProjectFiles:
        """The project's own documents, and its past conversations."""
        from agentmem_cli.connections.project_files import ProjectFiles

        return ProjectFiles(self._handle)

    @property
    def actions(self) -> Actions:
        """Guards, and the memories that bear on a tool call."""
        from agentmem_cli.live.actions import Actions

        return Actions(self._agents_handle)

    # What goes into the context

    def wake(self, conversation: str = "", *, largest: int | None = None, listener: str | None = None) -> str:
        """The start text in at most `largest` bytes. What it holds is not recalled again.

        `listener` is who gets it, if not the conversation itself: a subagent has a context of its own. It has its
        task from its parent, and so gets the loadout alone.
        """
        context = self._context(listener or conversation)
        budget = self._budget("wake", largest)
        if listener and listener != conversation:
            loadout = self._loadout(context, most=budget)
            text, reasons, is_partial = loadout.text, loadout.reasons, loadout.left_out > 0
        else:
            text, reasons, is_partial = self._start_text(context, conversation, budget)
        context.began_with(text, reasons, is_partial)
        conversations.prune()
        return text

    def start_text(self, conversation: str = "", budget: int | None = None) -> str:
        """The loadout, the snapshot and the last two days, with no record of who was given them."""
        if budget is None:
            budget = self._budget("wake", None)
        return self._start_text(self._context(conversation), conversation, budget).text

    def loadout(self, budget: int | None = None, guide: str | None = None, *, client: str = "") -> Loadout:
        """With `client`, it leaves out what that client loads by itself."""
        return self._loadout(self._context("", client), budget, guide)

    def started(self, conversation: str, text: str, loadout: Loadout | None = None, client: str = "") -> None:
        """In place of `wake`, for a conversation that has begun with a text from elsewhere, such as a loadout."""
        conversations.update(conversation, client=client)
        reasons, is_partial = (loadout.reasons, loadout.left_out > 0) if loadout else ({}, False)
        self._context(conversation).began_with(text, reasons, is_partial)
        self._sync_soon()

    def has_started(self, conversation: str, kept: str = "") -> None:
        """The start text is given. `kept` is that text, if the client keeps it through a compaction."""
        from agentmem_cli.loadout.already_given import marks_of

        conversations.update(conversation, started=True, kept=sorted(marks_of(kept)))

    def wait_for_start(self, conversation: str) -> None:
        """For a hook that may run beside the start's, and would then give some of the same memories."""
        conversations.wait_for(conversation, "started", START_WAIT_SECONDS)

    def where_you_were(self, conversation: str, *, largest: int | None = None) -> str:
        """The snapshot alone, for a conversation that still has the rest of its start text."""
        from agentmem_cli.live.recent_work import recent_work
        from agentmem_cli.live.start_text import snapshot_text
        from agentmem_cli.recall import usage_log

        budget, here = self._budget("wake", largest), self._worktree()
        work = self._agents_handle.read(lambda view: recent_work(view, conversation, here), SHORT_WAIT)
        text, reasons, _ = snapshot_text(work, budget)
        self._context(conversation).gave(text, usage_log.START, reasons)
        return text

    def recall(self, prompt: str, conversation: str = "", *, largest: int | None = None) -> str:
        """The few memories that matter to a prompt, fenced; "" if there are none that the conversation lacks."""
        from agentmem_cli.recall import automatic, prompts

        said = prompts.read(prompt)
        if not said.query:
            return ""
        context, budget, handle = self._context(conversation), self._budget("recall", largest), self._agents_handle
        return handle.index.with_repair(lambda: context.for_prompt(automatic.view_for_prompt(handle), said, budget))

    def reminder(self, prompt: str, conversation: str = "") -> str:
        """A line that asks the agent to `remember` a prompt that sounds like a correction or a standing wish, or ""."""
        from agentmem_cli.distill.wishes import sounds_lasting
        from agentmem_cli.recall import prompts

        said = prompts.read(prompt)
        if not sounds_lasting(said.own_words) or not requests.is_on("reminder"):
            return ""
        if self._context(conversation).was_repeat(said):
            return ""  # the agent would save a second atom in other words
        return requests.reminder(self._handle.actor().viewer.named_agent)

    def attached(self, files: Sequence[Path], conversation: str = "", *, largest: int | None = None) -> str:
        """The memories that name these files, the first time that the conversation touches each."""
        from agentmem_cli.recall import automatic

        touched = conversations.state_of(conversation).get("files", [])
        new = [file for file in files if digest(str(file)) not in touched]
        if not new:
            return ""
        conversations.update(conversation, files=touched + [digest(str(file)) for file in new])
        found = automatic.for_files(self._agents_handle, new)
        if not found:
            return ""
        context, budget = self._context(conversation), self._budget("recall", largest)
        names = ", ".join(file.name for file in new)
        return self._agents_handle.read(lambda view: context.for_files(view, found, names, budget), SHORT_WAIT)

    def note_given(self, conversation: str, text: str) -> None:
        """The conversation has this text in its context, so `recall` leaves it out."""
        self._context(conversation).mark_as_given(text)

    def compacted(self, conversation: str, *, is_done: bool = True) -> None:
        """The conversation has lost what it was given, or is about to, so that may be recalled again."""
        kept = conversations.state_of(conversation).get("kept", [])
        conversations.update(
            conversation, given=kept, files=[], triggered=[], pointed=[], nudged=False, compacting=not is_done
        )

    def is_compacting(self, conversation: str) -> bool:
        """True once after a compaction has begun, unless it has been reported done."""
        is_compacting = bool(conversations.state_of(conversation).get("compacting"))
        conversations.update(conversation, compacting=False)
        return is_compacting

    def has_new_summary(self, conversation: str) -> bool:
        """Whether the transcript has gained a compaction that no event reports, since the last time this was asked."""
        if not (transcript := self._transcript_of(conversation)):
            return False
        size = transcript.stat().st_size
        state = conversations.state_of(conversation)
        conversations.update(conversation, seen=size)
        candidates = [clients.named(state["client"])] if state.get("client") else clients.every()
        return any(client.was_compacted(transcript, state.get("seen", size)) for client in candidates)

    # What comes out of it

    def write_back(self, source: str | Path | Conversation, *, last_reply: str = "") -> Conversation:
        """Store the new turns of a transcript or a conversation. Gives its id and usage, without its messages.

        `last_reply` is the agent's last message, for a transcript that may not have it yet.
        """
        from agentmem_cli.capture import transcripts

        if isinstance(source, str | Path):
            return transcripts.store_file(self._handle.actor(), Path(source), last_reply).conversation
        return transcripts.store_conversation(self._handle.actor(), source).conversation

    def turn_ended(self) -> None:
        """The agent has answered, and its turn is stored."""
        self.distill_soon()
        self._sync_soon()

    def before_compaction(
        self, source: str | Path | Conversation | None = None, *, conversation: str = "", listener: str = ""
    ) -> None:
        """Save where the conversation stands, and let what it was given be recalled again."""
        self.compacted(listener or conversation, is_done=False)
        if source or conversation:
            self.flush(source, conversation=conversation, reason=BEFORE_COMPACTION)

    def flush(
        self,
        source: str | Path | Conversation | None = None,
        *,
        conversation: str = "",
        reason: str = "on request",
        if_worked: bool = False,
        **stated: str | Sequence[str],
    ) -> Flushed:
        """Save the session, write the snapshot, log what was done, and start distilling.

        `source` is a transcript or its messages. Without one, `conversation` names one that is stored, by default the
        one under way. `stated` are the agent's own words: `focus`, and lists of `decisions`, `subagents`,
        `next_actions`, `wins`, `blockers`, `files` and `notes`. With `if_worked`, mere talk gets no snapshot.
        """
        from agentmem_cli.clients.messages import Conversation
        from agentmem_cli.live import flush, snapshots

        sections: dict[str, Any] = {name: value for name, value in stated.items() if value}
        for name, value in sections.items():
            if name != "focus" and isinstance(value, str):
                sections[name] = [value]
        own_words = snapshots.Snapshot(**sections)
        if source is None:
            conversation = conversation or self.current()
            source = self._transcript_of(conversation)
        if source is None and not conversation and not own_words.filled():
            raise UsageError("no conversation is under way here: give --transcript, or say where you are with --focus")
        with self._handle.workspace.change("") as change:
            stored = Conversation(conversation) if source is None else self.write_back(source)
            change.save()  # The flush looks for the session on the disk.
            flushed = flush.flush(self._handle.actor(), stored, own_words, reason, self._worktree(), if_worked)
        self.distill_soon()
        return flushed

    def usage(self, transcript: str | Path | None = None, *, conversation: str = "", window: int = 0) -> WindowUsage:
        """How full the context window is, by the transcript's own figures."""
        from agentmem_cli.capture.transcripts import latest_usage
        from agentmem_cli.live.context_window import WindowUsage

        if not transcript:
            conversation = conversation or self.current()
            transcript = self._transcript_of(conversation)
        if not transcript:
            raise AgentmemError("no transcript is known for a conversation here: give --transcript")
        found = latest_usage(Path(transcript))
        known = conversations.state_of(conversation or found.id).get("window", 0)
        return WindowUsage.of(found.tokens, window or known or found.window)

    def nudge(self, conversation: Conversation) -> str:
        """What to ask of the agent once its window is nearly full: once between compactions, and else ""."""
        from agentmem_cli.live import context_window

        state = conversations.state_of(conversation.id)
        spent = context_window.WindowUsage.of(conversation.tokens, state.get("window") or conversation.window)
        if spent.is_guessed or not spent.due or state.get("nudged") or not requests.is_on("nudge"):
            return ""
        conversations.update(conversation.id, nudged=True)
        return requests.nudge(spent.share, self._handle.actor().viewer.named_agent)

    def distill_soon(self) -> Popen[bytes] | None:
        """Distill in a background process, of which one runs at a time. Gives the process, if it started one."""
        from agentmem_cli.distill import schedule

        return schedule.distill_soon(self._handle.actor())

    def in_background(self, *command: str) -> None:
        from agentmem_cli.workspace import background

        background.start(self._handle.actor(), *command)

    # Which conversations there are

    def serve(self, conversation: str, transcript: str = "", window: int = 0, client: str = "") -> None:
        """Note that hooks serve this conversation, and where its transcript is."""
        told = {"transcript": transcript, "window": window, "client": client}
        known = {name: value for name, value in told.items() if value}
        place = conversations.place_of(self._handle.actor())
        conversations.update(conversation, id=conversation, place=place, ended=False, **known)

    def end(self, conversation: str) -> None:
        conversations.update(conversation, ended=True, started=False)
        self._back_up_soon(at_once=True)  # the machine may be shut next

    def served_by_hooks(self, conversation: str) -> bool:
        """Whether hooks already wake and capture this conversation, so that a proxy should not."""
        return "place" in conversations.state_of(conversation)

    def current(self) -> str:
        """The conversation that this process runs in, else the one last heard from here, else ""."""
        under_way = conversations.under_way(self._handle.actor())
        named = [os.environ.get(client.conversation_variable) for client in clients.in_environment()]
        return next((known for known in under_way if known in named), under_way[0] if under_way else "")

    def _back_up_soon(self, at_once: bool = False) -> None:
        if self._handle.workspace.backup_folder.is_dir():
            from agentmem_cli.backup import state

            state.run_soon(self._handle.actor(), at_once)

    def _sync_soon(self) -> None:
        self._back_up_soon()
        if (self._handle.workspace.root / layout.TEAMS).is_dir():
            from agentmem_cli.team import status

            status.sync_soon(self._handle)

    def _context(self, name: str, client: str = "") -> Context:
        from agentmem_cli.live.injection import Context

        return Context(self._agents_handle, name, client)

    def _circumstances(self, context: Context) -> Circumstances:
        from agentmem_cli.loadout.candidates import Circumstances
        from agentmem_cli.recall.usage_history import track_records

        return Circumstances(context.preloaded, track_records(self._handle.workspace.root))

    def _start_text(self, context: Context, conversation: str, budget: int) -> StartText:
        from agentmem_cli.live.recent_work import recent_work
        from agentmem_cli.live.start_text import start_text

        self._sync_soon()
        circumstances, here = self._circumstances(context), self._worktree()
        return self._agents_handle.read(
            lambda view: start_text(view, budget, circumstances, recent_work(view, conversation, here)), SHORT_WAIT
        )

    def _loadout(
        self, context: Context, budget: int | None = None, guide: str | None = None, most: int = sys.maxsize
    ) -> Loadout:
        from agentmem_cli.loadout.render import budget_of, render

        def within_budget(view: View) -> Loadout:
            wanted = budget_of(view) if budget is None else budget
            return render(view, min(wanted, most), guide, self._circumstances(context))

        return self._agents_handle.read(within_budget)

    def _worktree(self) -> Worktree:
        """Empty if the project that was asked for is not the one in the folder."""
        from agentmem_cli.workspace.worktrees import worktree_at

        folder, project = self._handle.folder, self._handle.project
        is_in_project = folder and project and self._handle.workspace.project_at(folder) == project
        return worktree_at(folder if is_in_project else None)

    def _budget(self, name: str, largest: int | None) -> int:
        budget = self._handle.workspace.config.budgets[name]
        return min(budget, int(largest / BYTES_PER_TOKEN)) if largest else budget

    def _transcript_of(self, conversation: str) -> Path | None:
        """Only for the user, agent and project that it was served to."""
        state = conversations.state_of(conversation)
        is_ours = state.get("place") == conversations.place_of(self._handle.actor())
        return Path(state["transcript"]) if is_ours and os.path.isfile(state.get("transcript", "")) else None
