"""What the wording of a person's statement shows, for and against keeping it. The classifier weighs each sign."""

import re

from agentmem_cli.distill import cues
from agentmem_cli.distill.cues import anywhere

_QUOTED = re.compile(r'`[^`]*+`|"[^"]*+"')
# A function, a line or a source file: talk at this level is about the change at hand.
_DETAIL = re.compile(r"\w\(\)|:\d|[a-z][A-Z][a-z0-9]*+[A-Z]|@\S*/| — |→|\w\.(?:go|tsx?|py|js|rs|java|rb|cs|cpp|php)\b")

_SIGNS = {
    "team practice": anywhere(r"we (?:\w+ly |also |just )?(?:do ?n'?o?t|never|only|always|use|keep|want|prefer|must)"),
    "wish": anywhere(r"(?:i|we)(?:'d| would)? (?:\w+ )?(?:want|like|prefer|rather)"),
    "names a command": cues.Cue(r"\b(?:run|running|use|using|with|via) QUOTED"),
    "obligation": anywhere(r"should(?:n'?t)?|must|needs? to|ha(?:s|ve) to|make sure|ensure"),
    "general": anywhere(r"always|never|every(?:thing)?|each|whenever|any|all"),
    "settled": anywhere(
        r"(?:is|be|are) (?:fine|ok(?:ay)?)|on purpose|"
        r"we (?:\w+ ){0,2}(?:renamed|removed|switched|moved|decided|dropped)"
    ),
    "contrast": cues.CONTRAST,
    "reason": cues.REASON,
    "trouble": anywhere(
        r"fail\w*|errors?|bugs?|broken?|breaking|issues?|problems?|wrong|missing|still|properly|working|correctly|"
        r"enough|(?<!we )(?<!i )won'?t"
    ),
    "story": anywhere(
        r"was|were|did(?:n'?t)?|came|went|got|broke|yesterday|ago|last (?:night|week|time)|"
        r"i(?:'m|'ve| (?:just |also )?(?:\w+ed|ran|put|made|see|saw|am|do|run))"
    ),
    "supposition": anywhere(r"could|would(?! like)|may|let'?s say|if|\w+'d(?! like)"),
}


def in_wording(text: str) -> set[str]:
    prose = _QUOTED.sub("QUOTED", text)
    found = {sign for sign, pattern in _SIGNS.items() if pattern.search(prose)}
    if _DETAIL.search(text):
        found.add("detail")
    if text.isascii() and len(text.split()) < 6:
        found.add("short")
    return found
