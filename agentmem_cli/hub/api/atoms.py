"""The /atomic routes, which read and change atoms (L1)."""

from typing import Annotated

from pydantic import Field

from agentmem_cli.hub.api.bodies import IdentityBody, Name, PageBody, PeriodBody, SearchBody, Text
from agentmem_cli.hub.api.callers import Caller, times_of, version_of
from agentmem_cli.hub.api.envelope import Data
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.assets import Asset

# The API has three types of atom. Each covers several of ours.
_TYPES = {
    "episodic": ("fact", "decision", "lesson"),
    "persona": ("preference",),
    "instruction": ("constraint", "howto"),
}


class AtomsBody(PeriodBody):
    type: Name = ""

    @property
    def types(self) -> tuple[str, ...]:
        if not self.type:
            return ()
        return _TYPES.get(self.type, (self.type,))


class AtomPageBody(AtomsBody, PageBody):
    pass


class AtomSearchBody(AtomsBody, SearchBody):
    pass


class UpdateBody(IdentityBody):
    id: Annotated[Name, Field(min_length=1)]
    content: Text
    background: Name | None = None


class DeleteBody(IdentityBody):
    ids: Annotated[list[Name], Field(min_length=1, max_length=5000)]


def search(caller: Caller, body: AtomSearchBody) -> Data:
    memory = caller.memory()
    found = memory.layers.atom_hits(body.query, body.limit, body.types, body.period)
    return {
        "items": [
            _to_json(caller, memory, atom, body) | {"score": hit.score, "notes": hit.notes} for atom, hit in found
        ]
    }


def query(caller: Caller, body: AtomPageBody) -> Data:
    memory = caller.memory()
    found = memory.layers.atoms(body.types, body.period)
    return {"items": [_to_json(caller, memory, atom, body) for atom in found[body.page]], "total": len(found)}


def count(caller: Caller, body: AtomsBody) -> Data:
    return {"total": len(caller.memory().layers.atoms(body.types, body.period))}


def update(caller: Caller, body: UpdateBody) -> Data:
    memory = caller.memory()
    atom = memory.layers.update_atom(body.id, body.content, body.background)
    return {"id": atom.id, "version": f"v{version_of(atom)}", "updated_at": times_of(memory, atom)["updated_at"]}


def delete(caller: Caller, body: DeleteBody) -> Data:
    return {"deleted_count": caller.memory().layers.forget_atoms(body.ids)}


def _to_json(caller: Caller, memory: Memory, atom: Asset, body: AtomsBody) -> Data:
    api_type = body.type or next((name for name, ours in _TYPES.items() if atom.type in ours), "episodic")
    item: Data = {"id": atom.id, "type": api_type, "content": atom.text.strip(), "version": version_of(atom)}
    if background := atom.fields.get("topic") or atom.project:
        item["background"] = str(background)
    return item | caller.ids(atom.task) | times_of(memory, atom)
