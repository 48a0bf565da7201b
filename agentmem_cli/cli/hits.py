"""Printing the answer to a search."""

from agentmem_cli.cli import output
from agentmem_cli.index import analysis
from agentmem_cli.memory import Memory
from agentmem_cli.search.hits import Hit, by_conversation

SHOWN_LINES = 12
SHOWN_LINES_OF_MESSAGE = 5
UNSURE = 0.6  # below this score, a word of the query may be misspelled


def print_hits(memory: Memory, query: str, hits: list[Hit], as_json: bool, explain: bool = False) -> None:
    if as_json:
        output.as_json([hit.to_json(explain) for hit in hits])
        return
    wanted = set(analysis.terms(query))
    for group in by_conversation(hits):
        if group[0].kind == "session":
            _print_conversation(group, wanted, explain)
        else:
            _print_hit(group[0], wanted, explain)
        output.out()
    if not hits:
        output.note("Nothing found.")
    if not hits or hits[0].score < UNSURE:
        respelled = memory.suggest(query)
        if respelled:
            output.note(f"Did you mean: {respelled}", "yellow")


def _print_conversation(hits: list[Hit], wanted: set[str], explain: bool) -> None:
    best = hits[0]
    output.out((best.title, "bold"), (f"  {output.dotted(best.id, best.date, best.branch)}", "dim"))
    for hit in hits:
        _print_hit(hit, wanted, explain, "  ")


def _print_hit(hit: Hit, wanted: set[str], explain: bool, margin: str = "") -> None:
    name = {"atom": hit.id, "session": hit.role}.get(hit.kind, hit.kind)
    about = output.dotted(name, hit.date, f"team {hit.team}" if hit.team else "")
    status = f"  {hit.status}" if hit.status != "active" and not hit.notes else ""
    output.out(margin, (f"{hit.path}:{hit.line}", "cyan"), (f"  {about}", "dim"), (status, "yellow"))
    margin += "  "
    for remark in hit.notes:
        output.out(margin, (f"! {remark}", "yellow"))
    lines = hit.text.split("\n")
    shown = _matching_lines(lines, wanted) if hit.kind == "session" else lines[:SHOWN_LINES]
    for line in shown:
        output.out(margin, *_highlighted(line, wanted))
    if len(lines) > len(shown):
        output.out(margin, (f"… {output.counted(len(lines) - len(shown), 'more line')}", "dim"))
    if explain:
        signals = ", ".join(f"{name} {value:.2f}" for name, value in hit.signals.items())
        output.out(margin, (f"score {hit.score:.2f}: {signals}", "dim"))


def _matching_lines(lines: list[str], wanted: set[str]) -> list[str]:
    """The few lines in a row that hold most of the query."""
    runs = [lines[start : start + SHOWN_LINES_OF_MESSAGE] for start in range(len(lines) - SHOWN_LINES_OF_MESSAGE + 1)]
    return max(runs, key=lambda run: len(wanted.intersection(analysis.terms(" ".join(run)))), default=lines)


def _highlighted(line: str, wanted: set[str]) -> list[output.Span]:
    spans: list[output.Span] = []
    for word in analysis.tokens(line):
        if wanted.intersection(analysis.terms_of(word)) and word in line:
            before, _, line = line.partition(word)
            spans += [before, (word, "mark")]
    return [*spans, line]
