"""The hook's process. Whatever it is given and whatever fails, it exits 0 in time, and writes down why."""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from agentmem_cli import clients
from agentmem_cli.clients.protocol import DEADLINES
from agentmem_cli.errors import UsageError

if TYPE_CHECKING:
    from agentmem_cli.hooks.events import Event
    from agentmem_cli.hooks.shortcut import Shortcut

INPUT_SECONDS = 5.0
LARGEST_INPUT = 256 * 1024 * 1024

_OPTIONS = {"-w": "workspace"} | {f"--{name}": name for name in ("workspace", "user", "agent", "project", "task")}


def main(arguments: list[str]) -> NoReturn:
    try:
        client, options = _parsed(arguments)
    except UsageError as error:
        _record_failure("hook", error)
        sys.stderr.write(f"agentmem: {error}\n")
        _leave()  # to a client, the usual 2 would mean "block the agent"
    serve(client, options)


def serve(client: str, options: dict[str, str]) -> NoReturn:
    deadline = _Deadline(client)
    try:
        deadline.set(INPUT_SECONDS)
        if sys.stdin.isatty():
            sys.stderr.write("agentmem: a client runs this, with its event on stdin: see `agentmem connect --help`\n")
            _leave()
        payload = _read_event()  # even when off, or the client would write to a closed pipe
        reply = reply_to(client, payload, options, deadline)
        if reply:
            deadline.cancel()
            deadline.send(reply)
    except BaseException as error:
        _record_failure(deadline.where, error)
    if deadline.needs_reply:
        with suppress(OSError):
            deadline.send({})
    _leave()


def _read_event() -> bytes:
    """Up to the end of the input or of a whole JSON object: some clients never close stdin."""
    data = bytearray()
    while len(data) < LARGEST_INPUT and (chunk := os.read(sys.stdin.fileno(), 1024 * 1024)):
        data += chunk
        if chunk.rstrip().endswith(b"}"):
            with suppress(ValueError):
                json.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"), strict=False)
                break
    return bytes(data)


def reply_to(client: str, data: bytes, options: dict[str, str], deadline: "_Deadline") -> dict[str, object]:
    """Each step imports what it needs, so that a hook with nothing to do ends before it has paid for the rest."""
    from agentmem_cli.hooks import events

    owner, payload = clients.named(client), events.payload_in(data)
    caller = owner.caller(payload)
    deadline.needs_reply = caller.needs_reply
    is_off = os.environ.get("AGENTMEM_HOOKS", "").lower() == "off"
    if is_off or (caller.name != owner.name and caller.has_own_hooks(payload)):
        return {}
    event = events.event_of(caller, payload)
    if event is None:
        return {}
    deadline.where += f" {event.name}"
    deadline.set(DEADLINES[event.stage])

    reply = _reply_if_registered(event, options, deadline)
    start_folder = caller.start_folder()
    if reply is None and start_folder not in ("", event.cwd):
        # The agent's shell has left the project, as for a submodule. The conversation keeps that project's memory.
        reply = _reply_if_registered(event.at(start_folder), options, deadline)
    return reply or {}


def _reply_if_registered(event: "Event", options: dict[str, str], deadline: "_Deadline") -> dict[str, object] | None:
    """None if the event's folder is in no registered project or workspace."""
    if not event.is_about_a_tool:
        return _handle(event, options, deadline, None)

    from agentmem_cli.hooks.shortcut import Shortcut

    shortcut = Shortcut(event, options)
    if shortcut.is_unregistered:
        return None
    return {} if shortcut.has_nothing_to_do() else _handle(event, options, deadline, shortcut)


def _handle(
    event: "Event", options: dict[str, str], deadline: "_Deadline", shortcut: "Shortcut | None"
) -> dict[str, object] | None:
    import logging

    from agentmem_cli.connections import hook_failures
    from agentmem_cli.workspace import registry

    logging.getLogger("agentmem").handlers = [hook_failures.Recorder(event.client.name)]
    root = registry.find_workspace(event.folder, options.get("workspace"), registered_only=True)
    memory = None
    if root:
        from agentmem_cli.hooks import handlers

        if top := registry.connected_plain_folder(event.folder):
            event = event.at(top)
        opened = memory = handlers.memory_for(event, root, options)
        deadline.hand_over = lambda: handlers.finish_in_background(opened, event)
        deadline.reply = handlers.handle(memory, event)
    if shortcut and not shortcut.has_table:
        try:
            shortcut.save_table(memory)
        except Exception as error:  # a guard's verdict must not be lost over a cache
            hook_failures.record(deadline.where, error)
    return deadline.reply if root else None


class _Deadline:
    """Ends the process from another thread. Every write is atomic, so it may come at any moment."""

    def __init__(self, where: str) -> None:
        self.where = where
        self.needs_reply = False  # even an empty one
        self.hand_over: Callable[[], None] | None = None
        self.reply: dict[str, object] = {}  # once it is known, it is sent even if the time then runs out
        self._timer: threading.Timer | None = None
        self._sending = threading.Lock()
        self._is_sent = False

    def set(self, seconds: float) -> None:
        self.cancel()
        self._timer = threading.Timer(seconds, self._expire, [seconds])
        self._timer.start()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def send(self, reply: dict[str, object]) -> None:
        """Only once: the hook may finish just as its time runs out, and a client cannot parse two replies."""
        with self._sending:
            if not self._is_sent:
                self._is_sent = True
                print(json.dumps(reply), flush=True)

    def _expire(self, seconds: float) -> None:
        try:
            if self.reply:
                self.send(self.reply)
            _record_failure(self.where, f"gave up after {seconds:.0f} s")
            if self.needs_reply:
                self.send({})
            if self.hand_over:
                self.hand_over()
        finally:
            os._exit(0)


def _parsed(arguments: list[str]) -> tuple[str, dict[str, str]]:
    words = iter(arguments)
    names, options = [], {}
    for word in words:
        option, equals, value = word.partition("=")
        if option in _OPTIONS:
            options[_OPTIONS[option]] = value if equals else next(words, "")
        else:
            names.append(word)
    if len(names) != 1:
        raise UsageError(f"usage: agentmem hook {'|'.join(clients.NAMES)} [--agent NAME]")
    return names[0], options


def _record_failure(where: str, error: BaseException | str) -> None:
    from agentmem_cli.connections import hook_failures

    hook_failures.record(where, error)


def _leave() -> NoReturn:
    """Without the interpreter's shutdown, which would wait for any thread that a search has left behind."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(0)
