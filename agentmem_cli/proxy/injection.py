"""Giving a request its memory: made when the conversation starts, and replayed from then on."""

import logging
import secrets
from dataclasses import dataclass, replace

from agentmem_cli.proxy import fingerprints, search_routes
from agentmem_cli.proxy.conversations import Frozen, Store
from agentmem_cli.proxy.faults import reason, tolerated
from agentmem_cli.proxy.model_requests import Turn, ids_of
from agentmem_cli.proxy.protocols.parts import Reply
from agentmem_cli.proxy.reader import Reader
from agentmem_cli.proxy.workspaces import Workspaces
from agentmem_cli.workspace.text import count_tokens, digest

log = logging.getLogger("agentmem")


@dataclass(frozen=True)
class Caller:
    """How a client reached us."""

    host: str  # HOST:PORT
    is_local: bool  # so a folder that it names is one of this machine's


@dataclass
class Equipped:
    turn: Turn
    frozen: Frozen | None = None
    opening: str = ""  # of an unnamed conversation, in its first request
    tokens: int = 0
    content: bytes | None = None  # the body to send instead


class Equipper:
    def __init__(self, workspaces: Workspaces, store: Store, recall: bool) -> None:
        self._workspaces, self._store, self._recall = workspaces, store, recall
        self._reader = Reader()

    def equip(self, turn: Turn, caller: Caller) -> Equipped:
        equipped = Equipped(turn, self._find(turn))
        if equipped.frozen is None and turn.purpose == "turn":
            self._begin(equipped, caller)
        frozen = equipped.frozen
        # A side request that repeats the conversation needs its prefix. One that stands alone gets nothing.
        stands_alone = turn.purpose != "turn" and not turn.follows and not any(part.is_models for part in turn.parts)
        if frozen is None or frozen.untouched or stands_alone:
            return equipped
        added = [frozen.loadout]
        if frozen.loadout:
            turn.api.equip(turn.body, frozen.loadout)
        recalls = self._with_recall(turn, frozen) if self._recalls_for(turn) else frozen.recalls
        for part, part_id in zip(turn.parts, ids_of(turn.parts, turn.salt), strict=True) if recalls else ():
            if recalled := recalls.get(part_id):
                turn.api.attach(turn.body, part, recalled)
                added.append(recalled)
        equipped.tokens = sum(map(count_tokens, added))
        equipped.content = turn.body.spliced() if any(added) else None
        return equipped

    def note(self, equipped: Equipped, reply: Reply) -> None:
        """Remember what the conversation's next request will be known by."""
        turn, frozen, scope = equipped.turn, equipped.frozen, self._workspaces.scope(equipped.turn.address)
        if frozen is None or turn.purpose != "turn":
            return
        if reply.id and not turn.session and turn.body.fields.get("store") is not False:
            fingerprints.note_chain(self._store, scope, reply.id, frozen.key)
        fingerprints.note_signature(self._store, scope, [*turn.parts, *reply.parts], frozen.key)
        if equipped.opening and reply.complete:
            said = fingerprints.marks([*turn.parts, *reply.parts])[len(fingerprints.marks(turn.parts)) :]
            with self._store.lock():
                fingerprints.note(self._store, equipped.opening, frozen.key, said[:1])

    def close(self) -> None:
        self._reader.close()

    def _recalls_for(self, turn: Turn) -> bool:
        return self._recall and not turn.has_tools

    def _find(self, turn: Turn) -> Frozen | None:
        scope = self._workspaces.scope(turn.address)
        if turn.session:
            return self._store.load(_named_key(scope, turn.session))
        if turn.follows:
            return self._store.load(fingerprints.chained(self._store, scope, turn.follows))
        return self._store.load(fingerprints.continued(self._store, scope, turn.parts))

    def _begin(self, equipped: Equipped, caller: Caller) -> None:
        turn, store = equipped.turn, self._store
        scope = self._workspaces.scope(turn.address)
        if turn.session:
            made = self._freeze(turn, caller, Frozen(_named_key(scope, turn.session), turn.session))
            with store.lock():
                equipped.frozen = store.load(made.key)  # a request beside this one may have been quicker
                if equipped.frozen is None:
                    store.save(made)
                    equipped.frozen = made
            return
        chain = [turn.follows] if turn.follows else []
        equipped.opening = fingerprints.opening_of(scope, fingerprints.marks(turn.parts) + chain)
        # A loadout can be compared with today's. What was recalled cannot, so it is replayed only to a true retry.
        earlier = store.load(
            fingerprints.retried(store, equipped.opening, even_if_answered=not self._recalls_for(turn))
        )
        if earlier and self._freeze(turn, caller, earlier) == replace(earlier, recalls={}):
            equipped.frozen = earlier
            return
        key = secrets.token_hex(search_routes.KEY_LENGTH // 2)
        examples = max((at + 1 for at, part in enumerate(turn.parts) if part.is_models), default=0)
        made = self._freeze(turn, caller, Frozen(key, f"chat-{key[:12]}", examples=examples))
        with store.lock():
            store.save(made)
            fingerprints.note(store, equipped.opening, key, [])
        equipped.frozen = made

    def _freeze(self, turn: Turn, caller: Caller, named: Frozen) -> Frozen:
        """Whatever goes wrong, the outcome stands for the whole conversation."""
        origin = fingerprints.forked_from(self._store, self._workspaces.scope(turn.address), turn.parts)
        if original := self._store.load(origin):
            return replace(original, key=named.key, session=named.session, examples=named.examples)
        secret = named.secret or secrets.token_hex(16)
        frozen = Frozen(named.key, named.session, host=caller.host, secret=secret, examples=named.examples)
        try:
            memory = self._workspaces.choose(turn.address, turn.folder if caller.is_local else "")
            frozen.workspace, frozen.user, frozen.agent = str(memory.root), memory.user, memory.agent
            frozen.project, frozen.task = memory.project, memory.task
            # Thinking that was signed without a loadout would be refused behind one.
            is_under_way = any(part.kind == "thinking" for part in turn.parts)
            frozen.untouched = is_under_way or memory.live.served_by_hooks(turn.parent or frozen.session)
            if not frozen.untouched:
                frozen.loadout = self._reader.loadout(memory, frozen, turn.has_tools)
                if self._recalls_for(turn):
                    memory.live.note_given(frozen.session, frozen.loadout)
                with tolerated("the teams were not synced"):
                    memory.sync_teams_soon()
        except Exception as error:
            log.warning("a conversation goes without memory: %s", reason(error))
            frozen.untouched = True
        return frozen

    def _with_recall(self, turn: Turn, frozen: Frozen) -> dict[str, str]:
        """Only the newest prompt is looked up, and only once: finding nothing is remembered too."""
        said = [pair for pair in zip(turn.parts, ids_of(turn.parts, turn.salt), strict=True) if pair[1]]
        if turn.purpose != "turn" or not said or said[-1][0].kind != "user" or said[-1][1] in frozen.recalls:
            return frozen.recalls
        (last, prompt_id), recalled = said[-1], ""
        prompt = "\n".join(part.text for part, _ in said if part.kind == "user" and part.index == last.index)
        with tolerated("nothing was recalled for a prompt"):
            recalled = self._reader.recall(self._workspaces.of(frozen), prompt, frozen.session)
        with tolerated("what was recalled could not be kept, so it was left out"), self._store.lock():
            latest = self._store.load(frozen.key) or frozen
            recalls = {prompt_id: recalled} | latest.recalls
            self._store.save(replace(latest, recalls=recalls))
            return recalls
        return frozen.recalls


def _named_key(scope: str, session: str) -> str:
    return digest(scope, session, length=search_routes.KEY_LENGTH)
