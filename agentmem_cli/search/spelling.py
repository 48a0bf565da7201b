""" "Did you mean": a word is corrected only to one that the viewer could find."""

from difflib import get_close_matches

from agentmem_cli.index import analysis
from agentmem_cli.index.view import Scope, View
from agentmem_cli.search.candidates import Pool
from agentmem_cli.search.query import SHORT

SHORTEST = 4
LIKENESS = 0.78


def corrected(view: View, scope: Scope, text: str) -> str:
    """The query with its unknown words respelled, or "" if there is nothing to offer."""
    selection, engine = view.select(scope), view.index.engine()

    def as_written(term: str) -> str:
        pool = Pool(view, selection)
        pool.add(passage for passage, _ in engine.search({term: 1}, selection.as_filter(), 5))
        words = (word for candidate in pool for word in analysis.tokens(candidate.text))
        holder = next((word for word in words if term in analysis.terms_of(word)), "")
        return (holder if analysis.terms_of(holder)[:1] == (term,) else term).lower() if pool.by_id else ""

    better = text
    for word in dict.fromkeys(analysis.tokens(text) if len(text) <= SHORT else []):
        term = next(iter(analysis.terms_of(word)), "")
        if len(word) >= SHORTEST and term and not any(map(str.isdigit, word)) and not as_written(term):
            known = [other for other in engine.terms_from(term[0]) if abs(len(other) - len(term)) <= 4]
            # A typo can keep a word from being stemmed, so it is compared with stems by its start too.
            forms = (term, term[:-3]) if len(term) > 7 else (term,)
            close = [match for form in forms for match in get_close_matches(form, known, 10, LIKENESS)]
            better = better.replace(word, next(filter(None, map(as_written, close)), word))
    return "" if better.lower() == text.lower() else better
