"""Giving a request its memory: made when the conversation starts, and replayed from then on."""

import logging
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from agentmem_cli.proxy import fingerprints, search_routes, tool_results
from agentmem_cli.proxy.conversations import ConversationStore, ProxiedConversation
from agentmem_cli.proxy.failures import fail_open, reason
from agentmem_cli.proxy.model_requests import ModelRequest, identified, part_ids
from agentmem_cli.proxy.protocols.parts import ModelReply
from agentmem_cli.proxy.reader import MemoryReader
from agentmem_cli.proxy.workspaces import Workspaces
from agentmem_cli.workspace.text import count_tokens, digest

log = logging.getLogger("agentmem")


@dataclass(frozen=True)
class Peer:
    """How a client reached us."""

    host: str  # HOST:PORT
    is_local: bool  # so a folder that it names is one of this machine's


@dataclass
class Injection:
    """What was added to one request."""

    request: ModelRequest
    conversation: ProxiedConversation | None = None
    opening: str = ""  # the fingerprint of an unnamed conversation's first request, if this is that request
    tokens: int = 0
    content: bytes | None = None  # the body to send instead


class Injector:
    def __init__(self, workspaces: Workspaces, store: ConversationStore, recall: bool) -> None:
        self._workspaces, self._store, self._recall = workspaces, store, recall
        self._reader = MemoryReader()

    def inject(self, request: ModelRequest, peer: Peer) -> Injection:
        injection = Injection(request, self._find(request))
        if injection.conversation is None and request.purpose == "turn":
            if request.session:
                injection.conversation = self._begin_named(request, peer)
            else:
                injection.opening = fingerprints.of_first_request(self._scope(request), request)
                injection.conversation = self._begin_unnamed(request, peer, injection.opening)
        conversation = injection.conversation
        if conversation is None or conversation.untouched or request.stands_alone:
            return injection

        added = []
        if conversation.loadout:
            request.api.equip(request.body, conversation.loadout)
            added.append(conversation.loadout)
        if self._recalls_for(request):
            recalls = self._with_recall(request, conversation)
        else:
            recalls = self._with_triggered(request, peer, conversation)
        if recalls:
            for part, part_id in identified(request.parts, request.salt):
                if recalls.get(part_id) and part.kind != "call" and part.text:
                    request.api.attach(request.body, part, recalls[part_id])
                    added.append(recalls[part_id])
        if added:
            injection.tokens = sum(map(count_tokens, added))
            injection.content = request.body.spliced()
        return injection

    def note_reply(self, injection: Injection, reply: ModelReply) -> None:
        """Remember what the conversation's next request will be known by."""
        request, conversation = injection.request, injection.conversation
        if conversation is None or request.purpose != "turn":
            return
        scope, parts = self._scope(request), [*request.parts, *reply.parts]
        if reply.id and not request.session and request.body.fields.get("store") is not False:
            fingerprints.note_reply_id(self._store, scope, reply.id, conversation.key)
        fingerprints.note_signature(self._store, scope, parts, conversation.key)
        if injection.opening and reply.complete:
            reply_ids = part_ids(parts)[len(part_ids(request.parts)) :]
            with self._store.lock():
                fingerprints.note_branch(self._store, injection.opening, conversation.key, reply_ids[:1])

    def close(self) -> None:
        self._reader.close()

    def _scope(self, request: ModelRequest) -> str:
        return self._workspaces.scope(request.options)

    def _recalls_for(self, request: ModelRequest) -> bool:
        return self._recall and not request.has_tools

    def _named_key(self, request: ModelRequest) -> str:
        return digest(self._scope(request), request.session, length=search_routes.KEY_LENGTH)

    def _find(self, request: ModelRequest) -> ProxiedConversation | None:
        if request.session:
            key = self._named_key(request)
        elif request.follows:
            key = fingerprints.key_by_reply_id(self._store, self._scope(request), request.follows)
        else:
            key = fingerprints.key_by_messages(self._store, self._scope(request), request.parts)
        return self._store.load(key)

    def _begin_named(self, request: ModelRequest, peer: Peer) -> ProxiedConversation:
        conversation = self._with_loadout(request, peer, ProxiedConversation(self._named_key(request), request.session))
        with self._store.lock():
            if quicker := self._store.load(conversation.key):  # begun by a request that ran beside this one
                return quicker
            self._store.save(conversation)
        return conversation

    def _begin_unnamed(self, request: ModelRequest, peer: Peer, opening: str) -> ProxiedConversation:
        # A loadout can be compared with today's. What was recalled cannot, so it is replayed only to a true retry.
        retried = fingerprints.key_to_retry(self._store, opening, even_if_answered=not self._recalls_for(request))
        earlier = self._store.load(retried)
        if earlier and self._with_loadout(request, peer, earlier, is_retry=True) == replace(earlier, recalls={}):
            return earlier
        key = secrets.token_hex(search_routes.KEY_LENGTH // 2)
        examples = max((at + 1 for at, part in enumerate(request.parts) if part.is_from_model), default=0)
        named = ProxiedConversation(key, f"chat-{key[:12]}", examples=examples)
        conversation = self._with_loadout(request, peer, named)
        with self._store.lock():
            self._store.save(conversation)
            fingerprints.note_branch(self._store, opening, key, [])
        return conversation

    def _with_loadout(
        self, request: ModelRequest, peer: Peer, named: ProxiedConversation, is_retry: bool = False
    ) -> ProxiedConversation:
        """Whatever goes wrong, the outcome stands for the whole conversation."""
        forked_from = self._store.load(fingerprints.key_by_signature(self._store, self._scope(request), request.parts))
        if forked_from:
            return replace(forked_from, key=named.key, session=named.session, examples=named.examples)
        secret = named.secret or secrets.token_hex(16)
        conversation = ProxiedConversation(named.key, named.session, host=peer.host, secret=secret)
        conversation.examples = named.examples
        try:
            memory = self._workspaces.choose(request.options, request.folder if peer.is_local else "")
            conversation.workspace = str(memory.root)
            conversation.user, conversation.agent = memory.user, memory.agent
            conversation.project, conversation.task = memory.project, memory.task
            # Thinking that was signed without a loadout would be refused behind one.
            is_under_way = any(part.kind == "thinking" for part in request.parts)
            conversation.untouched = is_under_way or memory.live.served_by_hooks(request.parent or named.session)
            if not conversation.untouched:
                loadout = self._reader.loadout(memory, conversation, request)
                conversation.loadout = loadout.text
                if not is_retry:
                    memory.live.started(named.session, loadout.text, loadout, request.client)
        except Exception as error:
            log.warning("a conversation goes without memory: %s", reason(error))
            conversation.untouched = True
        return conversation

    def _with_recall(self, request: ModelRequest, conversation: ProxiedConversation) -> dict[str, str]:
        """Only the newest prompt is looked up, and only once: finding nothing is remembered too."""
        said = identified(request.parts, request.salt)
        if request.purpose != "turn" or not said:
            return conversation.recalls
        last, prompt_id = said[-1]
        if last.kind != "user" or prompt_id in conversation.recalls:
            return conversation.recalls
        prompt = "\n".join(part.text for part, _ in said if part.kind == "user" and part.index == last.index)
        recalled = ""
        with fail_open("nothing was recalled for a prompt"):
            recalled = self._reader.recall(self._workspaces.of(conversation), prompt, conversation.session)
        return self._keep(conversation, {prompt_id: recalled})

    def _with_triggered(self, request: ModelRequest, peer: Peer, conversation: ProxiedConversation) -> dict[str, str]:
        """What bears on a tool call goes at the end of its result."""
        found: dict[str, str] = {}
        with fail_open("nothing was recalled for a tool call"):
            folder = Path(request.folder if peer.is_local and request.folder else conversation.workspace)
            calls = tool_results.newest_calls(request, folder) if request.purpose == "turn" else []
            calls = [call for call in calls if call.result.call_id not in conversation.recalls]
            if calls:
                found = self._reader.recall_for_calls(self._workspaces.of(conversation), calls, conversation.session)
        return self._keep(conversation, found) if found else conversation.recalls

    def _keep(self, conversation: ProxiedConversation, found: dict[str, str]) -> dict[str, str]:
        """All that the conversation is to be given, now and in every later request."""
        with fail_open("what was recalled could not be kept, so it was left out"), self._store.lock():
            latest = self._store.load(conversation.key) or conversation
            recalls = found | latest.recalls
            self._store.save(replace(latest, recalls=recalls))
            return recalls
        return conversation.recalls
