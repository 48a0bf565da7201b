"""What a project's own files say, sentence by sentence, and how an atom stands to that."""

from dataclasses import replace
from functools import lru_cache

from agentmem_cli.distill import neighbours
from agentmem_cli.distill.claims import claim_of
from agentmem_cli.distill.relations import Relation, relate
from agentmem_cli.distill.sentences import sentences
from agentmem_cli.index.selection import Selection
from agentmem_cli.index.stored_passages import PassageReader
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.assets import Asset

# An atom's fields, each a list of statements' marks. When a statement is reworded, they no longer apply.
CONTRADICTS = "contradicts_documents"  # as a model has judged
KEPT_DESPITE = "kept_despite_documents"  # as a person has

MOST_PASSAGES = 6
MOST_STATEMENTS = 8


class Documents:
    """A statement is given as its document, with only that sentence as its text and `PATH:LINE` as its id."""

    def __init__(self, view: View, all_projects: bool) -> None:
        self._view = view
        self._selection = view.select(Scope(["document"], all_projects=all_projects, documents=True))

    def near(self, text: str, project: str) -> list[Asset]:
        """The project's statements that share the most and the rarest words with a text."""
        view = self._view
        groups = {group for group in self._selection.groups if view.groups[group].project == project}
        if not groups:
            return []
        selection = Selection(groups, set(), groups, self._selection.hidden)
        found = view.similar_passages(neighbours.with_alternatives(text), selection, MOST_PASSAGES)
        passages = list(PassageReader(view, selection).by_id(found))
        documents = view.load({passage.file for passage in passages}, text=False)
        statements = []
        for passage in passages:
            document = documents[passage.file]
            for offset, sentence in _sentences_of(passage.text):
                place = f"{document.path}:{passage.line + offset}"
                statements.append(replace(document, id=place, text=sentence, title="", fields={}))
        return neighbours.WordIndex(statements).near(text)[:MOST_STATEMENTS]

    def say(self, atom: Asset) -> bool:
        """Whether its project's files say this already."""
        return any(_relation(statement, atom) is Relation.SAME for statement in self.near(atom.text, atom.project))

    def contradicted_by(self, atom: Asset) -> list[Asset]:
        """The statements that it seems to be at odds with. One that holds everywhere meets this project's."""
        statements = self.near(atom.text, atom.project or self._view.project)
        relations = [_relation(statement, atom) for statement in statements]
        if Relation.SAME in relations:
            return []  # the others are about another case, which the files tell apart
        return [
            statement
            for statement, relation in zip(statements, relations, strict=True)
            if (relation is Relation.CHANGED or mark_of(statement) in atom.list_field(CONTRADICTS))
            and mark_of(statement) not in atom.list_field(KEPT_DESPITE)
        ]


def mark_of(statement: Asset) -> str:
    return f"s{ledger.fingerprint(statement.text)}"  # with a letter, so that YAML never reads it as a number


def _relation(statement: Asset, atom: Asset) -> Relation:
    return relate(claim_of(statement.text), claim_of(atom.text))


@lru_cache(maxsize=4096)
def _sentences_of(passage: str) -> list[tuple[int, str]]:
    """Each with the number of lines above it."""
    found = []
    for sentence in sentences(passage):
        start = max(0, passage.find(sentence.evidence[:20]))
        found.append((passage.count("\n", 0, start), sentence.text))
    return found
