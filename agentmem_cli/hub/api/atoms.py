"""/atomic: L1."""

from typing import Annotated

from pydantic import Field

from agentmem_cli.hub.api.bodies import Identified, Name, Paged, Searching, Text, Timed
from agentmem_cli.hub.api.calls import Call, times_of, version_of
from agentmem_cli.hub.api.envelope import Data
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.assets import Asset

# The API's three types, each with ours that it covers.
_TYPES = {
    "episodic": ("fact", "decision", "lesson"),
    "persona": ("preference",),
    "instruction": ("constraint", "howto"),
}


class Typed(Timed):
    type: Name = ""

    @property
    def types(self) -> tuple[str, ...]:
        return _TYPES.get(self.type, (self.type,)) if self.type else ()


class TypedPage(Typed, Paged):
    pass


class TypedSearch(Typed, Searching):
    pass


class Updating(Identified):
    id: Annotated[Name, Field(min_length=1)]
    content: Text
    background: Name | None = None


class Deleting(Identified):
    ids: Annotated[list[Name], Field(min_length=1, max_length=5000)]


def search(call: Call, body: TypedSearch) -> Data:
    memory = call.memory()
    found = memory.layers.search_atoms(body.query, body.limit, body.types, body.period)
    return {"items": [_described(call, memory, atom, body) | {"score": score} for atom, score in found]}


def query(call: Call, body: TypedPage) -> Data:
    memory = call.memory()
    found = memory.layers.atoms(body.types, body.period)
    return {"items": [_described(call, memory, atom, body) for atom in found[body.page]], "total": len(found)}


def count(call: Call, body: Typed) -> Data:
    return {"total": len(call.memory().layers.atoms(body.types, body.period))}


def update(call: Call, body: Updating) -> Data:
    memory = call.memory()
    atom = memory.layers.update_atom(body.id, body.content, body.background)
    return {"id": atom.id, "version": f"v{version_of(atom)}", "updated_at": times_of(memory, atom)["updated_at"]}


def delete(call: Call, body: Deleting) -> Data:
    return {"deleted_count": call.memory().layers.forget_atoms(body.ids)}


def _described(call: Call, memory: Memory, atom: Asset, body: Typed) -> Data:
    kind = body.type or next((name for name, ours in _TYPES.items() if atom.type in ours), "episodic")
    item: Data = {"id": atom.id, "type": kind, "content": atom.text.strip(), "version": version_of(atom)}
    if background := atom.fields.get("topic") or atom.project:
        item["background"] = str(background)
    return item | call.ids(atom.task) | times_of(memory, atom)
