"""What the assistant found. It counts once a person has confirmed it, or a command has proved it."""

import re

from agentmem_cli.clients.messages import Tool
from agentmem_cli.distill import commands, cues, subjects
from agentmem_cli.distill.candidates import FIX, LONGEST_ATOM, Candidate
from agentmem_cli.distill.sentences import Sentence, finished, masked, sentences, tidied
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.index import analysis

UNCONFIRMED = "only the assistant said it"
ECHO_WORDS = 6

_NARRATION = re.compile(
    r"(?i)(?:now |then |so )?(?:i|let me|let's|done|added|fixed|changed|updated|removed|ran|pushed|got it|noted|"
    r"understood|found it|here)\b(?!(?:'d| would)? (?:suggest|recommend|propose|found that))"
)
_PROPOSAL = re.compile(
    r"(?i)(?:i(?:'d| would)? (?:suggest|recommend|propose)|my (?:suggestion|recommendation) is)(?: that)? "
)
_PRAISE = re.compile(
    r"(?i)\b(?:(?:good|nice|great) (?:find|catch)|that'?s (?:it|right|correct)|that (?:was|fixed|explains) it|"
    r"you'?re right|confirmed|exactly|spot on|bingo|(?:remember|save|note) (?:that|this|those|these))\b"
)
_CAUSE_HEADING = re.compile(r"(?i)cause|problem|issue|bug")
_FIX_HEADING = re.compile(r"(?i)solution|\bfix\b")
_POINTING = re.compile(
    r"(?i)(?:this|these|that|it|they|however|but|instead|since th[eo]se|both|here|specifically|for example|which)\b"
)
_LABEL = re.compile(r"^(?:[A-Z][\w-]*+(?: [\w,-]++){0,4}: )++")
_PREAMBLE = re.compile(r"(?i)^the (?:root cause|issue|problem|bug|fix|solution) (?:was|is) (?:that|to) |^i (?=\w+ed\b)")
_LINE_NUMBER = re.compile(
    r"(?i) ?\((?:at |around )?lines? [\d ,-]++\)| (?:at|on|around) lines? \d[\d-]*+|(?<=\.\w\w):\d[\d-]*+"
)
_FAULT = re.compile(
    r"(?i)\b(?:because|caus\w+|instead of|incorrectly|without|fail\w*|(?:did|was|were|does)(?:n't| not)|only|missing|"
    r"rais\w+|typo|los\w+|arbitrary|crash\w*|ignor\w+|wrong\w*|always|never)\b"
)


def agrees(reply: str) -> bool:
    first = re.split(r"[.!?\n]", reply, maxsplit=1)[0][:120]
    return bool(cues.CONFIRMATION.match(reply) or praises(first)) and not cues.OBJECTION.search(first)


def praises(reply: str) -> bool:
    """Whether it agrees with a finding in so many words, where a bare "yes" might mean "go on"."""
    return bool(_PRAISE.search(reply[:160]))


def is_narration(sentence: str) -> bool:
    return bool(_NARRATION.match(sentence))


def proposes(sentence: Sentence) -> bool:
    return bool(_PROPOSAL.match(sentence.evidence) or re.search(r"(?i)\bwe should\b", sentence.evidence))


def as_statement(sentence: str) -> str:
    return _PROPOSAL.sub("", sentence, count=1)


def echo_doubt(source: Source, words: str) -> str:
    """A reason for doubt if these words repeat a tool's output, which anyone may have written."""
    runs = _runs(words)
    for turn in source.turns:
        if turn.message.role == "tool" and turn.message.name != Tool.EDIT and runs & _runs(turn.message.text):
            return "it repeats a tool's output"
    return ""


def _runs(text: str) -> set[tuple[str, ...]]:
    words = analysis.tokens(text.lower())
    return {tuple(words[start : start + ECHO_WORDS]) for start in range(len(words) - ECHO_WORDS + 1)}


def proved(source: Source) -> list[Candidate]:
    """The cause and the fix from each closing report on a piece of work that changed files."""
    found, start = [], 0
    for index, turn in enumerate(source.turns):
        following = source.turns[index + 1].message.role if index + 1 < len(source.turns) else "user"
        if turn.message.role == "user":
            start = index
        elif turn.new and turn.message.role == "assistant" and following == "user":
            work = source.turns[start:index]
            if any(step.message.name == Tool.EDIT for step in work) and (lesson := _lesson(source, turn, work)):
                found.append(lesson)
    return found


def _lesson(source: Source, report: Turn, work: list[Turn]) -> Candidate | None:
    said = [sentence for sentence in sentences(report.message.text) if _is_whole(sentence.text)]
    causes = [sentence for sentence in said if explains(sentence)]
    if not causes:
        return None
    cause = max(causes, key=_weight)
    text = _plain(cause.text)
    if file := _changed_file(work, report.message.text):
        text = text if file.rpartition("/")[2] in text else f"{file}: {text}"
    fixes = (s for s in said if _FIX_HEADING.search(s.lead_in) and not _CAUSE_HEADING.search(s.lead_in) and s != cause)
    fixes = (s for s in fixes if not s.listed or re.match(r"(?i)\w++(?<=ed) (?!`[^`]*+` from)", _plain(s.text)))
    fix = next(
        (s for s in fixes if "`" in s.text and not _POINTING.match(s.text) and not cues.CAUSE.match(s.text)), None
    )
    if fix and len(both := f"{text} Fix: {_plain(fix.text)}") <= LONGEST_ATOM:
        text = both
    if len(text) > LONGEST_ATOM:
        return None
    proof = commands.proof_in(work)
    doubt = echo_doubt(source, cause.evidence) if proof else "no command proved it"
    topic = subjects.topic_of([cause.text, report.message.text])
    return Candidate(
        source, (report, proof) if proof else (report,), text, cause.evidence, "lesson", doubt, topic, (FIX,)
    )


def _weight(sentence: Sentence) -> float:
    """Most for the sentence that says why, in the code's own names."""
    prose = masked(sentence.text)
    is_cause = "cause" in f"{sentence.lead_in} {prose[:20]}".lower()
    vague = len(re.findall(r"(?i)\bth(?:is|ese) \w|\bthe code\b", prose))
    return min(len(_FAULT.findall(prose)), 2) + 0.5 * is_cause + ("`" in prose) - 1.5 * vague


def _is_whole(text: str) -> bool:
    return 40 < len(text) < 330 and not text.endswith((":", "?")) and ": `" not in text[-120:]


def explains(sentence: Sentence) -> bool:
    prose = masked(sentence.text)
    if _POINTING.match(prose) or is_narration(prose) or sentence.listed or not subjects.names_in(sentence.text):
        return False
    if not _FAULT.search(_LABEL.sub("", prose.replace("**", ""))):
        return False
    is_headed = _CAUSE_HEADING.search(sentence.lead_in) and len(sentence.lead_in) < 30
    return bool(is_headed or (cues.CAUSE.search(prose) and not _FIX_HEADING.search(sentence.lead_in)))


def _plain(text: str) -> str:
    text = _PREAMBLE.sub("", _LINE_NUMBER.sub("", _LABEL.sub("", tidied(text))))
    text = re.sub(r"`\./(?:[\w.-]++/)+(?=(?:[\w.-]++/){2}[\w.-]++`)", "`", text)
    return finished(text)


def _changed_file(work: list[Turn], report: str) -> str:
    """The end of the path of the first edited file that the report speaks of and that is no test."""
    for step in work:
        parts = step.message.target.replace("\\", "/").split("/")
        if step.message.name == Tool.EDIT and parts[-1] in report and not commands.is_scratch(step.message.target):
            return next(path for count in (4, 3, 2, 1) if (path := "/".join(parts[-count:])) in report)
    return ""
