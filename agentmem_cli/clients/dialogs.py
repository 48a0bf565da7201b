"""What a person types into a client's dialog. It reaches the model, and the transcript, inside a tool's result."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from agentmem_cli.clients.messages import Message, Origin
from agentmem_cli.clients.records import mapping, mappings, string, text_of
from agentmem_cli.clients.tools import input_of

_QUESTION_TOOLS = ("AskUserQuestion", "question", "ask_user", "request_user_input")
_REFUSAL = re.compile(
    r"\s*(?:Error: )?(?:The user (?:doesn't want to (?:proceed|take)|rejected (?:permission to|this tool call))|"
    r"Denied by user via)"
)
_FEEDBACK = re.compile(
    r"(?:the user said|User feedback|the following feedback|the following reason for the rejection):\s*"
)
_CLIENTS_OWN_FEEDBACK = "The user wants to clarify these questions"
_AFTER_WORDS = re.compile(r"\. You can now continue with|\n\nNote: The user's next message|<system-reminder>")
_QUOTED_QUESTION = re.compile(r'(?:^[^"]{1,80}|, )"((?:(?!", ").){1,2000}?)"=(?="|\(no )', re.S)
_QUOTED_ANSWER = re.compile(r'"(.*?)"(?= selected preview:| (?:user )?notes:|\s*\Z)', re.S)
_SINGLE_ANSWER = re.compile(r"User (?:selected|responded):\s(.*)", re.S)
_NOTES = re.compile(r" (?:user )?notes: (.*)", re.S)


def is_refusal(result: Message) -> bool:
    """Whether the person refused this call, which therefore never ran."""
    return result.failed and bool(_REFUSAL.match(result.text))


def words_in(result: Message) -> Iterator[Message]:
    """The person's words in a tool's result. Any other output is ignored: a file or a page could imitate a dialog."""
    if is_refusal(result):
        feedback = "".join(_FEEDBACK.split(result.text, maxsplit=1)[1:])
        if feedback and not feedback.startswith(_CLIENTS_OWN_FEEDBACK):
            yield _said(result, _AFTER_WORDS.split(feedback)[0], f"{result.name} {result.target}", Origin.REJECTION)
    elif result.name in _QUESTION_TOOLS and not result.failed:
        for question, answer in _json_answers(result) or _single_answer(result) or _quoted_answers(result.text):
            if answer != "Unanswered":
                yield _said(result, answer, question, Origin.ANSWER)


def _said(result: Message, text: str, about: str, origin: Origin) -> Message:
    return Message("user", text, result.id, "", result.timestamp, about, origin=origin, abandoned=result.abandoned)


def _quoted_answers(output: str) -> list[tuple[str, str]]:
    """As Claude Code and opencode write them: `"question"="answer", "question"="answer"`."""
    pieces = _QUOTED_QUESTION.split(_AFTER_WORDS.split(output)[0].rstrip())
    answers = []
    for question, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        found = (_QUOTED_ANSWER.match(rest.removesuffix(".")), _NOTES.search(rest))
        answers.append((question, "\n".join(words[1] for words in found if words)))
    return answers


def _single_answer(result: Message) -> list[tuple[str, str]]:
    """As Copilot writes it, for a call that asks one question."""
    answer, asked = _SINGLE_ANSWER.match(result.text), input_of(result.target)
    return [(string(asked.get("question") or asked.get("message")), answer[1])] if answer else []


def _json_answers(result: Message) -> list[tuple[str, str]]:
    """As Codex and Gemini CLI write them: `{"answers": {...}}`, by the question's id or by its place."""
    with suppress(ValueError, RecursionError):
        given = mapping(mapping(json.loads(result.text)).get("answers"))
        answers = []
        for place, question in enumerate(mappings(mapping(json.loads(result.target)).get("questions"))):
            answer = given.get(string(question.get("id"))) or given.get(str(place))
            text = text_of(mapping(answer).get("answers") or answer).replace("user_note: ", "")
            answers.append((string(question.get("question")), text))
        return answers
    return []
