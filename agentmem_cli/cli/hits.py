"""Printing the answer to a search."""

from agentmem_cli.cli import output
from agentmem_cli.index import analysis
from agentmem_cli.memory import Memory
from agentmem_cli.search.hits import Hit

SHOWN_LINES = 12
UNSURE = 0.6  # below this score, a word of the query may be misspelled


def print_hits(memory: Memory, query: str, hits: list[Hit], as_json: bool, explain: bool = False) -> None:
    if as_json:
        output.as_json([hit.to_json(explain) for hit in hits])
        return
    wanted = set(analysis.terms(query))
    for hit in hits:
        _print_hit(hit, wanted, explain)
    if not hits:
        output.note("Nothing found.")
    if not hits or hits[0].score < UNSURE:
        respelled = memory.suggest(query)
        if respelled:
            output.note(f"Did you mean: {respelled}", "yellow")


def _print_hit(hit: Hit, wanted: set[str], explain: bool) -> None:
    name = hit.id if hit.kind == "atom" else hit.kind
    about = output.dotted(name, hit.role, hit.date, f"team {hit.team}" if hit.team else "")
    status = f"  {hit.status}" if hit.status != "active" and not hit.notes else ""
    output.out((f"{hit.path}:{hit.line}", "cyan"), (f"  {about}", "dim"), (status, "yellow"))
    for remark in hit.notes:
        output.out((f"  ! {remark}", "yellow"))
    lines = hit.text.split("\n")
    for line in lines[:SHOWN_LINES]:
        output.out("  ", *_highlighted(line, wanted))
    if len(lines) > SHOWN_LINES:
        output.out((f"  … {output.counted(len(lines) - SHOWN_LINES, 'more line')}", "dim"))
    if explain:
        signals = ", ".join(f"{name} {value:.2f}" for name, value in hit.signals.items())
        output.out((f"  score {hit.score:.2f}: {signals}", "dim"))
    output.out()


def _highlighted(line: str, wanted: set[str]) -> list[output.Span]:
    spans: list[output.Span] = []
    for word in analysis.tokens(line):
        if wanted.intersection(analysis.terms_of(word)) and word in line:
            before, _, line = line.partition(word)
            spans += [before, (word, "mark")]
    return [*spans, line]
