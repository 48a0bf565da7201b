"""Which client the user has agreed to distill with. It is kept in their own config.yaml, never in a workspace.

It has a section of its own, `distill`, because what `llm` names is used by the wiki too.
"""

from dataclasses import replace
from functools import partial

from agentmem_cli import clients
from agentmem_cli.distill.llm import LLM, allowance, limits_in
from agentmem_cli.distill.llm.agents import AgentModel
from agentmem_cli.errors import AgentmemError, DeniedError, UsageError
from agentmem_cli.workspace import user, yamledit
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.files import write_atomic
from agentmem_cli.workspace.text import Encoding

SECTION = "distill"
OFF = "off"
_SPELLINGS_OF_OFF = (OFF, "false", "no", "none")  # YAML may read a bare `off` as false


def has_answered() -> bool:
    """Whether the user has said yes or no."""
    return user.settings(SECTION).get("with") not in (None, "")


def chosen_by() -> str:
    """Who said yes; "" if nobody did, or the settings do not say who."""
    settings = user.settings(SECTION)
    return "" if is_off(str(settings.get("with") or OFF)) else str(settings.get("user") or "")


def kept(actor: Actor) -> AgentModel | None:
    """The user's choice. It is not for other people whom this machine serves, such as a Hub's users."""
    user.require_section(SECTION)
    settings = user.settings(SECTION)
    name = str(settings.get("with") or OFF)
    if is_off(name) or actor.viewer.user != (chosen_by() or actor.workspace.owner):
        return None
    client = clients.find(name)
    if client is None:
        choices = ", ".join([*clients.NAMES, OFF])
        raise AgentmemError(f"distill.with must be one of {choices}: change it in {user.config_path()}")
    return AgentModel(client, str(settings.get("model") or ""), str(settings.get("program") or ""))


def named(name: str, model: str | None) -> AgentModel:
    """A client that is asked for by name. If it is the kept one, so is its model, unless another is given."""
    client, before = clients.named(name), user.settings(SECTION)
    if clients.find(str(before.get("with"))) is not client:
        return AgentModel(client, model or "")
    if model is None:
        model = str(before.get("model") or "")
    return AgentModel(client, model, str(before.get("program") or ""))


def for_a_run(actor: Actor, name: str | None, model: str | None) -> AgentModel | None:
    """The client that this run names, else the kept one."""
    before = kept(actor)
    if name is None:
        if model and before is None:
            raise UsageError("--model is a client's model: name the client with --with")
        return replace(before, model=model) if before and model else before
    chosen = named(name, model)
    # An agent may name the kept client, or its own, which it could hand the same text. Any other takes the user's word.
    is_kept = before is not None and before.client is chosen.client
    if actor.is_agent and not is_kept and not chosen.client.runs_this_command():
        raise DeniedError(f"an agent cannot send your conversations to {chosen.client.title}: run this yourself")
    return chosen


def require_keepable(actor: Actor, chosen: AgentModel) -> None:
    if actor.is_agent:
        raise DeniedError("an agent cannot choose who distills your conversations: run this in your own terminal")
    if chosen.program() is None:
        raise AgentmemError(chosen.not_installed)


def keep(actor: Actor, chosen: AgentModel) -> None:
    require_keepable(actor, chosen)
    person = actor.viewer.user
    _save({"with": chosen.client.name, "model": chosen.model or None, "program": chosen.program(), "user": person})


def turn_off() -> None:
    """The no is kept too, so that `connect` does not ask again."""
    _save({"with": OFF, "model": None, "program": None, "user": None})


def is_off(name: str) -> bool:
    return name.lower() in _SPELLINGS_OF_OFF


def as_llm(chosen: AgentModel) -> LLM:
    user.require_section("llm")  # or a cap that the user has set would be lost
    limits = limits_in(user.settings("llm"))
    return LLM(partial(chosen.send, limits), limits)


def _save(fields: dict[str, str | None]) -> None:
    file = user.config_path().resolve()  # through a link, as dotfiles often are
    data = file.read_bytes() if file.is_file() else b""
    encoding = Encoding.of(data)
    write_atomic(file, encoding.encode(yamledit.set_keys(encoding.decode(data), fields, str(file), under=SECTION)))
    allowance.note_success()  # an earlier failure says nothing about this choice
