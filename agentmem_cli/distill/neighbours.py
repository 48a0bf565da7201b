"""Finding atoms by their words, so that a statement is compared with a few and not with all."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from agentmem_cli.distill.claims import CHOICE_OF, CHOICES
from agentmem_cli.index import analysis
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace.assets import Asset

MOST_COMPARED = 40


class WordIndex:
    """For atoms that are not in the workspace's index: those of a run under way, or of a team's proposal."""

    def __init__(self, atoms: Iterable[Asset] = ()) -> None:
        self._atoms: list[Asset] = []
        self._by_term: dict[str, list[int]] = defaultdict(list)
        for atom in atoms:
            self.add(atom)

    def add(self, atom: Asset) -> None:
        for term in set(analysis.terms(atom.text[:1000])):
            self._by_term[term].append(len(self._atoms))
        self._atoms.append(atom)

    def near(self, text: str) -> list[Asset]:
        """Those that share the most and the rarest words come first."""
        weights: Counter[int] = Counter()
        for term in sorted(set(analysis.terms(with_alternatives(text)))):
            holders = self._by_term.get(term, [])
            for number in holders[-500:]:
                weights[number] += 1000 // len(holders) + 1
        return [self._atoms[number] for number, _ in weights.most_common()]


def stored_near(view: View, text: str, scope: Scope) -> list[Asset]:
    return view.similar(with_alternatives(text), scope, MOST_COMPARED)


def with_alternatives(text: str) -> str:
    """So that "use pnpm" finds "use npm"."""
    text = text[:1000]
    alternatives = {CHOICES[CHOICE_OF[word]] for word in analysis.tokens(text.lower()) if word in CHOICE_OF}
    return " ".join([text, *sorted(alternatives)])
