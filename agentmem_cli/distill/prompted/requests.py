"""Requests that were made once, in passing. If a later conversation makes one again, it is a habit.

Only their places are kept, outside the workspace, and their words are read from the conversation again. So a
conversation that is forgotten leaves nothing here.
"""

from pathlib import Path
from typing import NamedTuple

from agentmem_cli.distill.candidates import Candidate
from agentmem_cli.distill.pending import sources_in
from agentmem_cli.distill.prompted.grounding import words_of
from agentmem_cli.index.view import View
from agentmem_cli.workspace.files import read_state, write_state

MOST_KEPT = 25  # for each audience


class Request(NamedTuple):
    citation: str
    mark: str  # of its turn, which changes if the turn's words do
    start: int
    end: int
    words: str = ""


def of_candidate(candidate: Candidate) -> Request:
    turn = candidate.turns[0]
    start = words_of(turn).find(candidate.evidence)
    return Request(candidate.citations[0], turn.mark, start, start + len(candidate.evidence))


def load(view: View, audience: str) -> list[Request]:
    found = []
    for saved in read_state(_file(view)).get(audience, []):
        request = Request(*saved)
        asset = view.find(request.citation.partition("#")[0])
        sources = sources_in(asset, lambda _: False) if asset else []
        turns = (turn for source in sources for turn in source.turns if turn.mark == request.mark)
        if words := next((words_of(turn) for turn in turns if turn.message.is_own_words), ""):
            found.append(request._replace(words=words[request.start : request.end]))
    return found


def save(view: View, audience: str, waiting: list[Request]) -> None:
    places = [request[:4] for request in waiting[-MOST_KEPT:]]
    write_state(_file(view), read_state(_file(view)) | {audience: places})


def _file(view: View) -> Path:
    return view.workspace.state / "requests.json"
