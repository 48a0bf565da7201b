"""Telling when a prompt says again what an atom already holds."""

import re
from itertools import pairwise

from agentmem_cli.index import analysis
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace.assets import Asset

MOST_COMPARED = 5
LONGEST_PROMPT = 2000  # a longer one is a paste or a plan, and holds any few words by chance
FEWEST_TERMS = 3
LEAST_SHARE = 0.6  # of the atom's terms, within two sentences of the prompt

_SENTENCE_END = re.compile(r"(?<=[.!?。！？])\s++|\n")


def repeated_atoms(view: View, prompt: str) -> list[Asset]:
    if len(prompt) > LONGEST_PROMPT:
        return []
    statements = [text for text in _SENTENCE_END.split(prompt) if text.strip() and not text.endswith(("?", "？"))]
    passages = statements + [f"{first} {second}" for first, second in pairwise(statements)]
    atoms = view.similar(prompt, Scope(kinds=["atom"]), MOST_COMPARED) if passages else []
    return [atom for atom in atoms if _is_said_in(atom, passages)]


def _is_said_in(atom: Asset, passages: list[str]) -> bool:
    own = set(analysis.terms(atom.text))
    for passage in passages:
        shared = own.intersection(analysis.terms(passage))
        if len(shared) >= max(FEWEST_TERMS, LEAST_SHARE * len(own)):
            return not _contradicts(passage, atom)
    return False


def _contradicts(passage: str, atom: Asset) -> bool:
    """A correction has most of the old words too."""
    from agentmem_cli.distill.claims import claim_of  # slow to import, and few prompts get this far
    from agentmem_cli.distill.relations import Relation, relate

    return relate(claim_of(atom.text), claim_of(passage)) in (Relation.CHANGED, Relation.UNCLEAR)
