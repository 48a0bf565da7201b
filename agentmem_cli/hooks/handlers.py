"""What each stage of a conversation asks of memory."""

import os
from pathlib import Path

from agentmem_cli.clients.protocol import Stage
from agentmem_cli.hooks.events import Event
from agentmem_cli.live.api import AFTER_COMPACTION, AT_THE_END, BEFORE_COMPACTION
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.fence import without_angle_brackets


def memory_for(event: Event, root: Path, options: dict[str, str]) -> Memory:
    given = options.get
    memory = Memory.open(
        root, given("user"), given("agent"), project=given("project"), task=given("task"), cwd=event.folder
    )
    return memory if memory.agent else memory.as_(agent=DEFAULT_AGENT)


def handle(memory: Memory, event: Event) -> dict[str, object]:
    if not event.subagent:
        if event.stage == Stage.PROMPT and not event.client.waits_for_start:
            memory.live.wait_for_start(event.conversation)
        memory.live.serve(event.conversation, event.text("transcript_path"), event.window, event.client.name)
    if event.stage == Stage.CALL:
        return _before_tool(memory, event)
    return _reply(event, _HANDLERS[event.stage](memory, event))


def finish_in_background(memory: Memory, event: Event) -> None:
    """What a hook had no time for: the next one then finds the index built, and no turn is lost."""
    transcript = event.text("transcript_path")
    if event.stage == Stage.COMPACT and transcript:
        memory.live.in_background("flush", f"--transcript={transcript}", f"--reason={BEFORE_COMPACTION}")
    elif event.stage == Stage.STOP and transcript:
        memory.live.in_background("import", "--", transcript)
    else:
        memory.live.in_background("index")


def _reply(event: Event, text: str) -> dict[str, object]:
    if event.client.escapes_angle_brackets and event.stage != Stage.STOP:
        text = without_angle_brackets(text)
    return event.client.reply(event.name, text) if text else {}


def _start(memory: Memory, event: Event) -> str:
    live, source = memory.live, event.text("source")
    client = event.client
    if source == "resume" and client.reports_compaction and live.is_compacting(event.conversation):
        return ""  # Codex sends another start at once, with the source "compact"
    if source == "compact" and not client.announces_compaction and not live.is_compacting(event.conversation):
        live.flush(event.transcript, conversation=event.conversation, reason=AFTER_COMPACTION)
    if source != "resume" or not client.resumes_with_context:
        live.compacted(event.listener)
    if not client.reports_compaction and not event.subagent:  # from here on, only a later compaction counts
        live.is_compacting(event.conversation)
        live.has_new_summary(event.conversation)
    text = live.wake(event.conversation, largest=client.largest_context, listener=event.listener)
    if client.keeps_start_text or not client.waits_for_start:
        live.has_started(event.listener, kept=text if client.keeps_start_text else "")
    return text


def _prompt(memory: Memory, event: Event) -> str:
    woken = _wake_after_compaction(memory, event)
    recalled = memory.live.recall(event.text("prompt"), event.listener, largest=event.client.largest_context)
    reminder = "" if event.subagent else memory.live.reminder(event.text("prompt"), event.conversation)
    return "\n".join(filter(None, (woken, recalled, reminder)))


def _before_tool(memory: Memory, event: Event) -> dict[str, object]:
    """It never allows a call: without a guard, the client decides as it would have."""
    if not event.action:
        return {}  # our snapshot tool, which needed only to know the conversation that calls it
    client, actions = event.client, memory.live.actions
    stop = actions.guard(event.action, event.listener, can_ask=event.can_ask)
    text = ""
    if client.takes_context_before_tool and (stop is None or stop.decision == "ask"):
        text = actions.recall(event.action, event.listener, largest=client.largest_context)
    if stop:
        return client.guard_reply(event.name, stop.decision, stop.reason, text)
    return _reply(event, text)


def _after_tool(memory: Memory, event: Event) -> str:
    texts = [_wake_after_compaction(memory, event)]
    live, share = memory.live, event.client.largest_context // 4
    if event.errors:
        texts.append(live.actions.recall_for_error(event.errors, event.listener, largest=share))
    if event.action:
        texts.append(live.actions.recall(event.action, event.listener, largest=2 * share))
        texts.append(live.attached(list(map(Path, event.files)), event.listener, largest=share))
    return "\n".join(filter(None, texts))


def _stop(memory: Memory, event: Event) -> str:
    source = event.transcript
    if source is None:
        return ""
    conversation = memory.live.write_back(source, last_reply=event.text(event.client.last_reply_field))
    memory.live.turn_ended()
    can_ask = event.client.can_hold_stop and not event.payload.get("stop_hook_active")
    return memory.live.nudge(conversation) if can_ask else ""


def _subagent_stop(memory: Memory, event: Event) -> str:
    # A subagent with no type is Claude Code's own summariser.
    transcript = event.text("agent_transcript_path")
    if event.text("agent_type") and os.path.isfile(transcript):
        memory.live.write_back(transcript)
    return ""


def _compact(memory: Memory, event: Event) -> str:
    live, source = memory.live, event.transcript
    compacts_at = event.client.compacts_at(event.payload)
    if not compacts_at:
        live.before_compaction(source, conversation=event.conversation, listener=event.listener)
    elif isinstance(source, Path) and live.usage(source).share >= compacts_at:
        live.flush(source, reason=BEFORE_COMPACTION)  # it may not compact after all, so it keeps what it was given
    return ""


def _end(memory: Memory, event: Event) -> str:
    """Clients wait a second at most here, so the flush is left to a process of its own."""
    memory.live.end(event.conversation)
    transcript = event.text("transcript_path")
    if transcript and not os.path.isfile(transcript):
        return ""  # it ended before anything was said
    source = f"--transcript={transcript}" if transcript else f"--conversation={event.conversation}"
    memory.live.in_background("flush", source, f"--reason={AT_THE_END}", "--if-worked")
    return ""


def _wake_after_compaction(memory: Memory, event: Event) -> str:
    """For a client with no event after a compaction. Its transcript keeps all that came before one."""
    live, client = memory.live, event.client
    if client.reports_compaction or event.subagent:
        return ""
    was_announced = live.is_compacting(event.conversation)
    if live.has_new_summary(event.conversation):
        live.flush(event.text("transcript_path"), reason=AFTER_COMPACTION)
    elif not was_announced:
        return ""
    live.compacted(event.conversation)
    wake = live.where_you_were if client.keeps_start_text else live.wake
    return wake(event.conversation, largest=client.largest_context // 2)


_HANDLERS = {
    Stage.START: _start,
    Stage.PROMPT: _prompt,
    Stage.TOOL: _after_tool,
    Stage.FAILURE: _after_tool,
    Stage.STOP: _stop,
    Stage.SUBAGENT_STOP: _subagent_stop,
    Stage.COMPACT: _compact,
    Stage.END: _end,
}
