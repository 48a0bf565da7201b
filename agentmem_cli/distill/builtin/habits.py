"""Noticing that a person asks for the same thing in several conversations.

What was said before is kept as hashes of its words, outside the workspace, so this holds no text to be forgotten.
"""

from collections import Counter, defaultdict
from pathlib import Path

from agentmem_cli.index import analysis
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.text import digest

MOST_KEPT = 3000
LEAST_SHARED = 2  # words
LEAST_LIKENESS = 0.5  # the words that two sentences share, as a part of the words in the longer


class Habits:
    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self._said: list[tuple[str, list[str]]] = []  # the citation and the hashes of each sentence
        self._by_hash: dict[str, list[int]] = defaultdict(list)
        for citation, hashes in read_state(file).get("said", []) if file else []:
            self._add(citation, hashes)

    def note(self, audience: str, citation: str, text: str) -> list[str]:
        """Remember a sentence. Gives a citation from each other conversation of this audience that had its like."""
        hashes = sorted({digest(audience, term, length=8) for term in analysis.terms(text)})
        shared = Counter(number for word in hashes for number in self._by_hash.get(word, []))
        by_conversation: dict[str, str] = {}
        for number, count in sorted(shared.items()):
            earlier, their_hashes = self._said[number]
            if count >= max(LEAST_SHARED, LEAST_LIKENESS * max(len(hashes), len(their_hashes))):
                by_conversation.setdefault(earlier.partition("#")[0], earlier)
        if not any(self._said[number] == (citation, hashes) for number in shared):
            self._add(citation, hashes)
        by_conversation.pop(citation.partition("#")[0], None)
        return list(by_conversation.values())

    def save(self) -> None:
        if self._file:
            write_state(self._file, {"said": self._said[-MOST_KEPT:]})

    def _add(self, citation: str, hashes: list[str]) -> None:
        for word in hashes:
            self._by_hash[word].append(len(self._said))
        self._said.append((citation, hashes))
