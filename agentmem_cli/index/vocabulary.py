"""The words of the catalog: which terms, speakers and languages occur, and in how many passages.

A keyword engine keeps a deleted passage's terms in its files until it next merges them. So it is never given a word,
only a random token for it. When the last passage with a word is removed, so is the row that explains its token.
"""

from collections import Counter
from collections.abc import Iterable

from agentmem_cli.index.catalog import EACH, Catalog, each


class Tally:
    """The words of some passages."""

    def __init__(self) -> None:
        self.passages = self.length = 0
        self.words: dict[str, Counter[str]] = {"term": Counter(), "speaker": Counter(), "language": Counter()}

    def add(self, terms: list[str], context: str, speaker: str, language: str) -> None:
        self.passages += 1
        self.length += len(terms)
        self.words["term"].update({*terms, *context.split(), *speaker.split()})
        self.words["language"][language] += 1
        if speaker:
            self.words["speaker"].update(speaker.split())


def update(catalog: Catalog, added: Tally, removed: Tally) -> None:
    """Only the difference is written, and an edited file keeps most of its words."""
    for kind, counts in added.words.items():
        counts.subtract(removed.words[kind])
        catalog.db.executemany(
            "INSERT INTO vocabulary VALUES (?, ?, ?, hex(randomblob(5)))"
            " ON CONFLICT (kind, word) DO UPDATE SET passages = passages + excluded.passages",
            sorted((kind, word, count) for word, count in counts.items() if count),
        )
        rarer = each(word for word, count in counts.items() if count < 0)
        catalog.db.execute(f"DELETE FROM vocabulary WHERE kind = ? AND word IN {EACH} AND passages = 0", (kind, rarer))
    meta = catalog.meta()
    catalog.set_meta(
        passages=meta.get("passages", 0) + added.passages - removed.passages,
        length=meta.get("length", 0) + added.length - removed.length,
    )


def frequencies(catalog: Catalog, terms: Iterable[str]) -> dict[str, int]:
    """In how many passages each term stands."""
    counts = dict.fromkeys(terms, 0)
    query = f"SELECT word, passages FROM vocabulary WHERE kind = 'term' AND word IN {EACH}"
    return counts | dict(catalog.rows(query, each(counts)))


def tokens(catalog: Catalog, terms: Iterable[str]) -> dict[str, str]:
    """What the keyword engines call these terms. One that no passage holds is left out."""
    return dict(catalog.rows(f"SELECT word, token FROM vocabulary WHERE kind = 'term' AND word IN {EACH}", each(terms)))


def terms_from(catalog: Catalog, prefix: str) -> list[str]:
    query = "SELECT word FROM vocabulary WHERE kind = 'term' AND word BETWEEN ? AND ?"
    return catalog.column(query, prefix, prefix + "\U0010ffff")
