"""Who said what. Much arrives in the user's role that no person wrote, and one message often holds both."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from agentmem_cli.capture import pastes
from agentmem_cli.clients.messages import Message, Origin
from agentmem_cli.workspace.text import digest

# A person does repeat a short request word for word, and that is a sign that it matters.
SHORTEST_TEMPLATE = 200

# What a harness starts a message with, and after which words the person's own follow, if they can.
_OPENINGS = (
    (
        Origin.PLAN,
        r"(?i:(?:please )?implement (?:the following|this) plan):\s*\n#|PLEASE IMPLEMENT THIS PLAN:|"
        r"A previous agent produced the plan below|User has approved your plan",
        r"User feedback on this plan:",
    ),
    (Origin.SELECTION, r"# (?:Context from my IDE setup|Files mentioned by the user):", r"## My request for \w+:"),
    (Origin.PREAMBLE, r"Here is (?:the user's editor context|a summary of changes in the user's editor)", ""),
    (Origin.PREAMBLE, r"Base directory for this skill:", r"\nARGUMENTS:"),
    (Origin.NOTICE, r"Operation stopped by hook:|\w+(?::\w+)? hook (?:feedback|error|success|blocking error):", ""),
    (Origin.SHELL, r"I ran the following shell command:\n```|The following tool was executed by the user", ""),
    (
        Origin.TOOL_RESULT,
        r"\[\w+(?: for [^\n]{1,300})?\] Result:|\[?(?i:(?:tool|function)[ _](?:call )?(?:result|output|response))"
        r"(?: (?:for|of|from) [^\n:]{1,80}| \([^\n)]{1,80}\))?[:\]]|OBSERVATION:|Observation:\n|"
        r"Result of calling the \w+ tool|Called the \w+ tool with the following input",
        r"<(?:feedback|answer|user_message)>",
    ),
)
_TAGGED_BLOCK = re.compile(r"(?:^[ \t]*|(?<=>))<([A-Za-z][\w-]{0,40})(?: [^<>\n]{0,300})?>", re.M)
# What a block holds, by the words in its tag. The first that matches counts.
_TAGS = (
    (Origin.TYPED, r"^(?:user[_-]?(?:query|message|request|input|prompt)|task|feedback|answer|command-args)$"),
    (Origin.SHELL, r"bash|shell|local-command"),
    (Origin.NOTICE, r"hook|notification|notice|reminder|teammate"),
    (Origin.SELECTION, r"select|^ide_|open(?:ed)?_file|editor"),
    (Origin.TOOL_RESULT, r"^(?:tool|function)"),
    (Origin.PASTED, r"^(?:logs?|output|errors?|diff|patch|code|files?|documents?|review|std(?:out|err))$|paste|attach"),
    (Origin.PREAMBLE, r"system|environment|^env$|metadata|.[_-](?:context|info|instructions|data|details)$|^command-"),
)
# "this fails: Error: ...", where the paste starts on the person's own line.
_LEAD_IN = re.compile(r"[^\n:`]{0,200}?\w [^\n:`]{1,200}[:：][ \t]+(?=\S)")


class _Span(NamedTuple):
    start: int
    end: int
    origin: Origin


def attribute(message: Message, templates: Container[str] = ()) -> list[Message]:
    """Split a message into parts by where each came from. The person's own parts keep the message's origin.

    The parts are verbatim and in order, and only the white space between them is left out. `templates` holds the
    fingerprints of the lines that recur across conversations, as `prompt_templates.find` gives them.
    """
    if not message.is_own_words:
        return [message]
    text = message.text
    spans: list[_Span] = []
    for span in _harness_spans(text):
        spans += _line_spans(text, span, templates) if span.origin == Origin.TYPED else [span]
    spans = [span for span in spans if text[span.start : span.end].strip()]
    parts = []
    for origin, group in groupby(spans, lambda span: span.origin):
        run = list(group)
        part = text[run[0].start : run[-1].end].strip()
        parts.append(replace(message, text=part, origin=origin or message.origin))
    return parts or [message]


def fingerprint(line: str) -> str:
    return digest(*line.split(), length=12)


def _harness_spans(text: str) -> Iterator[_Span]:
    """The whole text, cut where a harness's words begin or end."""
    position = 0
    for block in _tagged_blocks(text):
        yield from _after_opening(text, position, block.start)
        yield block
        position = block.end
    yield from _after_opening(text, position, len(text))


def _opening(text: str) -> tuple[Origin, int]:
    """What a harness has put at the start of the text, and its length; 0 if there is nothing."""
    for origin, opening, handover in _OPENINGS:
        if re.match(rf"\s*+(?:{opening})", text):
            found = re.search(handover, text) if handover else None
            return origin, found.end() if found else len(text)
    return Origin.TYPED, 0


def _after_opening(text: str, start: int, end: int) -> Iterator[_Span]:
    origin, length = _opening(text[start:end])
    yield _Span(start, start + length, origin)
    yield _Span(start + length, end, Origin.TYPED)


def _tagged_blocks(text: str) -> Iterator[_Span]:
    """Blocks such as `<system_instruction>`. A tag that says nothing of its source may be the person's own markup."""
    position = _opening(text)[1]  # a plan or a selection may quote any tag
    unclosed = set()
    while opened := _TAGGED_BLOCK.search(text, position):
        position, name = opened.end(), opened[1]
        origin = next((origin for origin, words in _TAGS if re.search(words, name.lower())), None)
        if origin is None or name in unclosed:
            continue
        closed = text.find(f"</{name}>", position)
        if closed < 0:
            unclosed.add(name)
            continue
        position = closed + len(f"</{name}>")
        if origin == Origin.TYPED:
            yield _Span(opened.start(), opened.end(), Origin.PREAMBLE)
            yield _Span(opened.end(), closed, origin)
            yield _Span(closed, position, Origin.PREAMBLE)
        else:
            yield _Span(opened.start(), position, origin)


def _line_spans(text: str, span: _Span, templates: Container[str]) -> Iterator[_Span]:
    lines = text[span.start : span.end].splitlines(keepends=True)
    repeated = {line for line in lines if line.strip() and fingerprint(line) in templates} if templates else set()
    if sum(map(len, repeated)) < SHORTEST_TEMPLATE:
        repeated = set()
    if lines and lines[0] not in repeated and not pastes.is_output(lines[0]):
        lead_in = _LEAD_IN.match(lines[0])
        if lead_in:
            lines[:1] = [lead_in[0], lines[0][lead_in.end() :]]
    pasted = pastes.pasted_lines([line.rstrip("\n") for line in lines])
    position = span.start
    for index, line in enumerate(lines):
        if line in repeated:
            yield _Span(position, position + len(line), Origin.TEMPLATE)
        else:
            yield _Span(position, position + len(line), Origin.PASTED if index in pasted else Origin.TYPED)
        position += len(line)
