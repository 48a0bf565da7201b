"""Putting memory into one context: nothing that it has already, and each time with a line in the usage record."""

from collections.abc import Mapping
from functools import cached_property

from agentmem_cli import clients
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.live import conversations
from agentmem_cli.loadout import bullet_lists
from agentmem_cli.loadout.already_given import fingerprints, marks_of
from agentmem_cli.loadout.bullet_lists import Bullet
from agentmem_cli.loadout.preloaded import Preloaded, preloaded_by
from agentmem_cli.recall import automatic, usage_log
from agentmem_cli.recall.automatic import Found
from agentmem_cli.recall.prompts import Prompt
from agentmem_cli.recall.repeated import repeated_atoms
from agentmem_cli.workspace.text import count_tokens, digest

MOST_GIVEN = 3
POINTER_SEARCHES = 3  # between compactions: the first requests say what the work is, and each search takes time


class Context:
    """A conversation's context window, or a subagent's, which is known as `CONVERSATION/SUBAGENT`."""

    def __init__(self, handle: WorkspaceHandle, name: str, client: str = "") -> None:
        self._handle, self._name, self._client = handle, name, client
        self._given = set(conversations.state_of(name).get("given", []))

    @cached_property
    def preloaded(self) -> Preloaded:
        client = self._client or conversations.state_of(self._name.partition("/")[0]).get("client")
        return preloaded_by(clients.find(client) if client else None, self._handle.folder)

    def mark_as_given(self, text: str) -> None:
        self._given |= marks_of(text)
        conversations.update(self._name, given=sorted(self._given))

    def began_with(self, text: str, reasons: Mapping[str, str], is_partial: bool) -> None:
        conversations.update(self._name, began_partial=is_partial)
        self.gave(text, usage_log.START, reasons)

    def has(self, text: str) -> bool:
        return fingerprints(text) <= self._given or self.preloaded.says(text)

    def gave(self, text: str, moment: str, reasons: Mapping[str, str]) -> None:
        if text:
            self.mark_as_given(text)
            self.record(moment, reasons, count_tokens(text))

    def for_prompt(self, view: View, prompt: Prompt, budget: int) -> str:
        found = automatic.for_prompt(view, prompt.query)
        repeated = self._repeated_by_user(view, prompt)
        pointer = self._new_pointer(view, prompt.query)
        offered = found + self._left_out_of_start(view, prompt.query)
        bullets = self._new_bullets(view, offered, budget, pointer.line if pointer else "")
        reasons = {bullet.id: "matches the prompt" for bullet in bullets}
        if pointer:
            reasons[pointer.id] = "pointed to, as the same work"
        text = bullet_lists.render(bullets, closing=pointer.line if pointer else "")
        self.gave(text, usage_log.PROMPT, reasons)
        if repeated:
            self.record(usage_log.REPEAT, repeated)
            conversations.update(self._name, repeated=digest(prompt.own_words))
        had = {item.asset.id: "matches the prompt" for item in found if item.asset.id not in reasons}
        self.record(usage_log.MATCH, had)
        return text

    def was_repeat(self, prompt: Prompt) -> bool:
        """Whether `for_prompt` found that this prompt says again what an atom holds."""
        return conversations.state_of(self._name).get("repeated") == digest(prompt.own_words)

    def for_files(self, view: View, found: list[Found], names: str, budget: int) -> str:
        opening = f"About {names}:"
        bullets = self._new_bullets(view, found, budget, opening)
        text = bullet_lists.render(bullets, opening)
        self.gave(text, usage_log.ACTION, {bullet.id: "names the file" for bullet in bullets})
        return text

    def _new_bullets(self, view: View, found: list[Found], budget: int, beside: str) -> list[Bullet]:
        """The first few that fit the budget, with the line `beside` them. One with a new warning counts as new."""
        if not found:
            return []
        found = [item for item in found if not self._is_preloaded(item)]
        bullets: list[Bullet] = []
        known = set(self._given)
        for item in automatic.with_stale_notes(view, found):
            bullet = item.bullet(view.project, budget // 2)
            marks = marks_of(bullet.text) if item.cautions else fingerprints(bullet.text)
            fits = count_tokens(bullet_lists.render([*bullets, bullet], beside)) <= budget
            if fits and not marks <= known and len(bullets) < MOST_GIVEN:
                bullets.append(bullet)
                known |= marks
        return bullets

    def _left_out_of_start(self, view: View, query: str) -> list[Found]:
        if not conversations.state_of(self._name).get("began_partial"):
            return []
        return [item for item in automatic.loosely_related_atoms(view, query) if not self._has(item)]

    def _has(self, item: Found) -> bool:
        return fingerprints(item.text) <= self._given

    def _is_preloaded(self, item: Found) -> bool:
        return self.preloaded.has(item.asset, self._handle.workspace.root) or self.preloaded.says(item.text)

    def _new_pointer(self, view: View, prompt: str) -> automatic.Pointer | None:
        pointed = conversations.state_of(self._name).get("pointed", [])  # for each search, what it found or ""
        if len(pointed) >= POINTER_SEARCHES or not automatic.names_some_work(prompt):
            return None
        pointer = automatic.past_conversation(view, prompt, self._name)
        mark = digest(pointer.id) if pointer else ""
        conversations.update(self._name, pointed=[*pointed, mark])
        return None if mark in pointed else pointer

    def _repeated_by_user(self, view: View, prompt: Prompt) -> dict[str, str]:
        if "/" in self._name:
            return {}  # a subagent's prompt is written by its parent, which often passes rules on
        return {atom.id: self._how_it_came(atom.text) for atom in repeated_atoms(view, prompt.own_words)}

    def _how_it_came(self, text: str) -> str:
        """Whether the agent already had the memory that the user repeated. The fix that we suggest depends on it."""
        return usage_log.WAS_GIVEN if self.has(text) else usage_log.WAS_NOT_GIVEN

    def record(self, moment: str, reasons: Mapping[str, str], tokens: int = 0) -> None:
        if not self._name or not (reasons or tokens):
            return
        handle = self._handle
        usage_log.record(
            usage_log.path_for(handle.workspace.root),
            moment,
            reasons,
            conversation=self._name,
            user=handle.user,
            agent=handle.agent,
            project=handle.project,
            tokens=tokens,
        )
