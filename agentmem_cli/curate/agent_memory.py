"""`Memory.layers`: one agent's messages, atoms, scenarios and profile, as the HTTP API and the Hub address them."""

import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from agentmem_cli.capture.cleanup import clean
from agentmem_cli.capture.imports import capture
from agentmem_cli.capture.sessions import forgotten_mark
from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.curate import edit, forget, stored_messages
from agentmem_cli.curate.agent_skills import AgentSkills
from agentmem_cli.curate.related import Related, related_to
from agentmem_cli.curate.stored_messages import ALWAYS, Period, StoredMessage
from agentmem_cli.errors import ConflictError, DeniedError, NotFoundError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.loadout import equipment
from agentmem_cli.recall.search import find
from agentmem_cli.search.hits import Hit
from agentmem_cli.search.searcher import Options
from agentmem_cli.workspace import assets, frontmatter, kinds, layout, ledger, limits
from agentmem_cli.workspace.access import may_read
from agentmem_cli.workspace.actor import storable
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.templates import filled_in

T = TypeVar("T")
_CLEARED = ("session", "atom", "scenario", "profile")


class Cleared(NamedTuple):
    messages: int
    atoms: int
    summaries: int


class AgentMemory:
    """Reads give all that the agent may see. Writes touch only what it captured itself."""

    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    @property
    def skills(self) -> AgentSkills:
        return AgentSkills(self._handle)

    def catch_up(self) -> None:
        """Index the words of what was just written, so that the next search need not."""
        self._handle.read(lambda view: view.index.engine())

    # Messages (L0)

    def add_messages(self, session: str, new: Sequence[Message], client: str = "plain") -> list[str]:
        """Append to a conversation. Gives the ids of what was stored, which harness or forgotten text never is."""
        named = [replace(message, id=f"msg-{secrets.token_hex(6)}") for message in new if clean(message)]
        _, added = capture(self._handle.actor(), Conversation(session, client, messages=named), only_new=True)
        if added < len(named):
            self._require_not_forgotten(session)
            stored = {message.id for message in self.messages(session)}
            named = [message for message in named if message.id in stored]
        return [message.id for message in named]

    def add_work(self, session: str, new: Sequence[Message], client: str = "plain") -> str:
        """As `add_messages`, for turns with their tool calls. Gives the conversation's path, or "" if it is empty.

        A turn that `add_messages` is given too is listed and found once.
        """
        named = [replace(message, id=stored_messages.WORK_ID + secrets.token_hex(6)) for message in new]
        path, _ = capture(self._handle.actor(), Conversation(session, client, messages=named), only_new=True)
        if not path:
            self._require_not_forgotten(session)
        return path

    def messages(self, session: str = "", period: Period = ALWAYS) -> list[StoredMessage]:
        return self._handle.read(lambda view: stored_messages.listed(view, session, period))

    def search_messages(
        self, query: str, limit: int, session: str = "", period: Period = ALWAYS
    ) -> list[StoredMessage]:
        return self._handle.read(lambda view: stored_messages.search(view, query, limit, session, period))

    def delete_messages(self, ids: Collection[str] = (), sessions: Collection[str] = ()) -> int:
        return self._as_owner(lambda view: stored_messages.delete(view, self._own(view, "session"), ids, sessions))

    # Atoms (L1)

    def atoms(self, types: Collection[str] = (), period: Period = ALWAYS) -> list[Asset]:
        found = self._handle.read(lambda view: view.assets(Scope(["atom"], (), *period.days)))
        return [atom for atom in found if not types or atom.type in types]

    def search_atoms(
        self, query: str, limit: int, types: Collection[str] = (), period: Period = ALWAYS
    ) -> list[tuple[Asset, float]]:
        return [(atom, hit.score) for atom, hit in self.atom_hits(query, limit, types, period)]

    def atom_hits(
        self, query: str, limit: int, types: Collection[str] = (), period: Period = ALWAYS
    ) -> list[tuple[Asset, Hit]]:
        def search(view: View) -> list[tuple[Asset, Hit]]:
            options = Options(Scope(["atom"], (), *period.days), limits.HITS if types else limit)
            found: dict[str, tuple[Asset, Hit]] = {}
            for hit in find(view, options, query):
                atom = view.find(hit.path)  # None if another process has just deleted it
                if atom and (not types or atom.type in types):
                    found.setdefault(atom.path, (atom, hit))
                if len(found) == limit:
                    break
            return list(found.values())

        return self._handle.read(search)

    def update_atom(self, reference: str, text: str, topic: str | None = None) -> Asset:
        def update(view: View) -> str:
            atom = view.find(reference)
            if atom is None or atom.kind != "atom":
                raise NotFoundError(f"no atom is called {reference!r}")
            if not edit.is_own(self._handle.actor(), atom):
                raise DeniedError(f"{reference} belongs to another user or agent")
            self._require_unprotected([atom])
            return edit.edit(view, atom.path, text, {} if topic is None else {"topic": topic or None}).path

        return self._written(self._as_owner(update))

    def forget_atoms(self, ids: Collection[str]) -> int:
        """Ids that name none of the agent's atoms are passed over."""
        wanted = set(ids)
        return self._forget(lambda view: [atom for atom in self._own(view, "atom") if atom.id in wanted])

    # Scenarios (L2) and the profile (L3)

    def scenarios(self) -> dict[str, Asset]:
        """By path within the scenarios' folder. A team's start with `teams/NAME/`."""
        found = self._handle.read(lambda view: view.assets(Scope(["scenario"])))
        return {asset.path.replace(kinds.FOLDERS["scenario"] + "/", "", 1): asset for asset in found}

    def write_scenario(self, name: str, text: str, summary: str | None = None) -> Asset:
        path = self._own_scenario(name).path
        fields = {} if summary is None else {"summary": summary or None}
        self._as_owner(lambda view: edit.edit(view, path, text, fields))
        return self._written(path)

    def remove_scenario(self, name: str) -> None:
        path = self._own_scenario(name).path
        self._forget(lambda view: [view.own(path)])

    def profile(self) -> Asset | None:
        """None until something is written in it."""
        found = self._handle.read(lambda view: view.find(self._profile_path))
        return found if found and filled_in(found.text) else None

    def write_profile(self, text: str) -> Asset:
        path, actor = self._profile_path, self._handle.actor()

        def write(view: View) -> None:
            with view.workspace.change(f"Edit {path}") as change:
                if change.read_bytes(path) is None:
                    fields = actor.new_fields(assets.new_id("profile"), "profile", project="", task="")
                    change.write(path, frontmatter.compose(fields, storable(text)))
                    return
                self._require_unprotected([view.own(path)])
                if view.own(path).fields:
                    edit.edit(view, path, text)
                else:  # without frontmatter of its own, the text's first lines could pass for some
                    change.edit(path, {"version": 2})
                    change.edit(path, body=storable(text))

        self._as_owner(write)
        return self._written(path)

    # Across the layers

    def clear(self) -> Cleared:
        """Delete all four layers of this agent. Nothing is marked as forgotten, so it can all be learnt again."""

        def clear(view: View) -> Cleared:
            sessions, atoms, scenarios, profiles = (self._own(view, kind) for kind in _CLEARED)
            self._require_unprotected([*sessions, *atoms, *scenarios, *profiles])
            with view.workspace.change(f"Clear the memory of {self._handle.agent}") as change:
                for asset in (*sessions, *atoms, *scenarios, *profiles):
                    change.delete(asset.path)
                for session in sessions:
                    change.delete(ledger.path_of(ledger.DISTILLED, session.path))
            said = sum(len(stored_messages.messages_in(session)) for session in sessions)
            return Cleared(said, len(atoms), len(scenarios) + len(profiles))

        return self._as_owner(clear)

    def trail(self, reference: str) -> Related:
        return self._handle.read(lambda view: related_to(view, view.get(reference)))

    def why_visible(self, reference: str) -> str:
        """Why the agent can read this, or "" if it cannot."""

        def why(view: View) -> str:
            if (asset := view.find(reference)) is None:
                return ""
            if not may_read(view.viewer, asset.audience):
                return "is equipped with it"
            if view.viewer.named_agent:
                return "captured it"
            return "sees the team's memory" if asset.team else "sees what no named agent captured"

        return self._handle.read(why)

    def why_idle(self, selector: str) -> str:
        """Why an agent gains nothing from being equipped with this, or "" if it gains something."""
        return self._handle.read(lambda view: equipment.why_idle(view, selector))

    def derived_from(self, reference: str) -> list[Asset]:
        """What would be forgotten along with this."""
        return self._handle.read(lambda view: forget.with_derived(view, view.own(reference))[1:])

    def agents(self) -> list[str]:
        """Those that have a loadout, or have captured something for this user."""

        def agents(view: View) -> list[str]:
            with_loadout = {asset.name for asset in view.assets(Scope(["loadout"]))}
            return sorted(view.capturing_agents() | with_loadout)

        return self._handle.read(agents)

    @property
    def _named_agent(self) -> str:
        return self._handle.actor().viewer.named_agent

    @property
    def _profile_path(self) -> str:
        return layout.path_for("profile", self._named_agent) if self._named_agent else layout.PROFILE

    def _own(self, view: View, kind: str) -> list[Asset]:
        actor = self._handle.actor()
        return [asset for asset in view.assets(Scope.everything(kind)) if edit.is_own(actor, asset)]

    def _own_scenario(self, name: str) -> Asset:
        scenario = self.scenarios().get(name)
        if scenario is None:
            raise NotFoundError(f"there is no scenario {name!r}: distilling makes them")
        if not edit.is_own(self._handle.actor(), scenario):
            raise DeniedError(f"{name} belongs to another user or agent")
        self._require_unprotected([scenario])
        return scenario

    def _require_not_forgotten(self, session: str) -> None:
        if forgotten_mark(redact(session)) in ledger.forgotten(self._handle.workspace.root):
            raise ConflictError(f"the conversation {session!r} was forgotten: go on under another id")

    def _require_unprotected(self, changed: list[Asset]) -> None:
        """The work is done as the owner, whom nothing else would stop."""
        for asset in changed:
            edit.require_unprotected(self._handle.actor(), asset)

    def _as_owner(self, work: Callable[[View], T]) -> T:
        """As the person, who may forget and who sees every file that names what is deleted."""
        return replace(self._handle, agent="").write(lambda view: edit.keeping_summaries(view, work))

    def _written(self, path: str) -> Asset:
        return replace(self._handle, agent="").read(lambda view: view.get(path))

    def _forget(self, chosen: Callable[[View], list[Asset]]) -> int:
        def forget_chosen(view: View) -> int:
            named = chosen(view)
            if named:
                self._require_unprotected(forget.with_derived(view, *named))
                forget.forget(view, *(asset.path for asset in named))
            return len(named)

        if count := self._as_owner(forget_chosen):
            self.catch_up()  # which starts the index over, and so drops their words from it
        return count
