""" "Did you mean": a word is corrected only to one that the viewer could find."""

from difflib import get_close_matches

from agentmem_cli.index import analysis
from agentmem_cli.index.stored_passages import PassageReader
from agentmem_cli.index.view import Scope, View
from agentmem_cli.search.query import SHORT

SHORTEST = 4
LIKENESS = 0.78


def corrected(view: View, scope: Scope, text: str) -> str:
    """The query with its unknown words respelled, or "" if there is nothing to offer."""
    if len(text) > SHORT:
        return ""
    selection, engine = view.select(scope), view.index.engine()

    def as_written(term: str) -> str:
        """A word that gives this term, or "" if the viewer may read none."""
        ids = [passage for passage, _ in engine.search({term: 1}, selection.as_filter(), 5)]
        passages = list(PassageReader(view, selection).by_id(ids))
        words = (word for passage in passages for word in analysis.tokens(passage.text))
        written = next((word for word in words if analysis.terms_of(word)[:1] == (term,)), term)
        return written.lower() if passages else ""

    better = text
    for word in dict.fromkeys(analysis.tokens(text)):
        term = next(iter(analysis.terms_of(word)), "")
        if len(word) >= SHORTEST and term and not any(map(str.isdigit, word)) and not as_written(term):
            known = [other for other in engine.terms_from(term[0]) if abs(len(other) - len(term)) <= 4]
            # A typo can keep a word from being stemmed, so it is compared with stems by its start too.
            forms = (term, term[:-3]) if len(term) > 7 else (term,)
            close = [match for form in forms for match in get_close_matches(form, known, 10, LIKENESS)]
            better = better.replace(word, next(filter(None, map(as_written, close)), word))
    return "" if better.lower() == text.lower() else better
