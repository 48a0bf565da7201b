"""Making a sentence read well outside its conversation, and telling when it cannot."""

import re

from agentmem_cli.distill import cues, names
from agentmem_cli.distill.sentences import mask_code, split
from agentmem_cli.index import analysis

_BOLD = re.compile(r"(?<![\w/*)])\*\*[^*\n]{1,200}\*\*")
# Words that only tie a sentence to the conversation.
_OPENER = re.compile(
    r"(?:(?:o+h+|a+h+|ok(?:ay)?|so|and|also|plus|but|well|btw|fyi|as i said|yeah|yep|yes|nope|nah|hm+|wait|anyway|"
    r"actually|alright|hey|great|just so you know|by the way|heads up|for the record|for future reference|i mean|"
    r"(?:please )?(?:remember|note|(?:keep|bear|have) in mind)(?: that| this)?(?! to\b| for\b)|"
    r"the (?:lesson|takeaway|rule)(?: here)? is(?: that)?|i think(?: that)?)[,:!]? ++|"
    r"(?:no|next|then|right|sure|good|cool|thanks|sorry|again|important|reminder|nein|non|нет)(?:[,:!]| [-–—]) ++)*+",
    re.I,
)
# "Add to CLAUDE.md that ...": what follows is the rule.
_DICTATION = re.compile(r"(?i)\.md\b[^.]{0,40}?\b(?:that|saying|mention(?: that)?),? (?=\S++ \S++ \S++ \S)")
_ERRAND_CLAUSE = re.compile(r"(?i)(?:,| -| so)? (?=(?:can|could|would) (?:you|we)\b)|, (?=please\b|let me know\b)")
# It starts with a word that needs the sentence before it.
_LEANING = re.compile(
    r"(?i)(?:it'?s?|they(?:'?re)?|s?he|that'?s?|which|because|since|otherwise|instead|like|or|then|however|"
    r"e\.g|for example|ell[eoa]s?|ils?|er|sie|он|она|они)\b|它|他|她|それ"
)
# It points at something that only the conversation shows.
_POINTING = re.compile(
    r"(?i)\b(?:this|these|those)\b(?! (?:repo\w*|project|codebase|team|app|environment|days)\b)"
    r"|\bthat(?:'?s| is| was| one)\b(?! why)|\b(?:like|do|did|for|with|of|about|change|fix) that\b|\bthat\W*$"
    r"|(?<!is )(?<!so )\bthat (?:\w+ ){0,2}(?:flag|logic|field|file|method|function|part|test)s?\b"
    r"|\b(?:above|below|earlier|option \w|the (?:latter|former|same|other|rest|following))\b"
    r"|\bthe (?:first|second|third|last|new|old) (?:ones?|part|point)\b"
    r"|#\d|\blines? \d|\.\w+:\d|/(?:Users|home|tmp)/|\[Image"
)
_OWN_CLAUSE = re.compile(
    r"(?i)(?:[,:]|\b(?:but|because|since|so|that'?s why)) (?=(?:we|i (?:also )?do ?n'?o?t) \w+ \w)"
)
_ERRAND = re.compile(
    r"(?i)(?:please |just |now,? |then )?(?:let'?s |i(?:'d| would)? (?:do )?(?:want|like|need) to )?"
    r"(?:add|address|change|check|commit|create|delete|explain|find|fix|give|go|implement|increase|investigate|look|"
    r"make(?! sure)|mark|merge|move|open|push|read|rebase|refactor|remove|rename|replace|revert|review|run|see|set|"
    r"setup|show|start|take|tell|try|update|verify|write)\b|let'?s (?!keep|use|stay|stick|not|always|never)"
)
_RECURRING_OCCASION = re.compile(r"(?i)\b(?:before|after|when|every)\b")
# Code, a screen's text, a note in shorthand, or a question without its mark.
_SCRAP = re.compile(r"(?i)[{}]|\S{60}|->|→|…| \* |^(?:is|was|are|here) |\b(?:can|could) you\b|\bwhy (?:you|we)\b")
_PRONOUN = re.compile(r"(?i)\b(?:it|its|it's|them|they|there(?!'?s| is| are))\b")
_NOUN = re.compile(r"(?i)\b(?:the|an?|our|my|your|every|each|all|any) \w|`|\w[-_./]\w|\b(?-i:[a-z]{3,}[^s\W]s)\b")


def tidy(text: str) -> str:
    """The sentence without emphasis, its opening words, or a request that was tacked on to it."""
    for bold in reversed(list(_BOLD.finditer(mask_code(text)))):
        text = text[: bold.start()] + text[bold.start() + 2 : bold.end() - 2] + text[bold.end() :]
    text = text.strip()
    if ordinal := cues.ORDINAL.match(text):
        text = text[ordinal.end() :].lstrip(",: ")
    if dictation := _DICTATION.search(mask_code(text)):
        text = text[dictation.end() :]
    if opener := _OPENER.match(text):
        text = text[opener.end() :]
    clauses = split(text, _ERRAND_CLAUSE)
    if len(clauses) > 1 and len(clauses[0].split()) > 4:
        text = clauses[0]
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    return text.strip(" ,")


def own_clause(text: str) -> str:
    """The rest of a sentence from a later clause about the team or the speaker, if that points at nothing else.

    "No, that is wrong, we never squash" gives "we never squash".
    """
    for clause in _OWN_CLAUSE.finditer(mask_code(text)):
        rest = text[clause.end() :]
        if not points_elsewhere(rest) and not leans(rest) and not cues.is_passing(mask_code(rest)):
            return rest
    return ""


def finish(text: str) -> str:
    """With a capital and a full stop. A first word that could be a name in code keeps its case."""
    first = text.partition(" ")[0].rstrip(",:")
    if first.islower() and (cues.VERB.fullmatch(first) or names.is_everyday_word(first)):
        text = text[0].upper() + text[1:]
    last = text.rpartition(" ")[2]
    if last.isascii() and re.fullmatch(r"[\w'-]++|.*[`)%]", last):
        return text + "."
    return text


def leans(text: str) -> bool:
    """Whether it needs the sentence before it: it starts as an afterthought, or has a pronoun before any noun."""
    prose = mask_code(text)
    if _LEANING.match(prose):
        return True
    pronoun = _PRONOUN.search(prose)
    if pronoun is None:
        return False
    before = prose[: pronoun.start()]
    return not _NOUN.search(before) and not names.names_in(before)


def points_elsewhere(text: str) -> bool:
    prose = re.sub(r"(?i)\b(an? \w+) like (?:this|that)\b", r"\1", mask_code(text))  # this one names its kind
    return bool(_POINTING.search(prose))


def is_errand(text: str) -> bool:
    """Whether it orders a piece of work, and gives no occasion, contrast or reason that would outlast it."""
    prose = mask_code(text)
    lasting = (cues.RULE, cues.STANDING, cues.CONTRAST, _RECURRING_OCCASION)
    return bool(_ERRAND.match(prose)) and not any(cue.search(prose) for cue in lasting)


def is_order_for_an_occasion(text: str) -> bool:
    return bool(_ERRAND.match(text) and _RECURRING_OCCASION.search(mask_code(text)))


def is_statement(text: str) -> bool:
    """Whether it is a whole sentence that says something: no question, lead-in or scrap of code."""
    prose = mask_code(text)
    if cues.is_question(prose) or prose.endswith((":", "：")) or len(analysis.terms(text)) < 2:
        return False
    if "[redacted " in text and re.search(r"(?:\bis|[:=]) `?\[redacted[^\]]*+\]\W*+$", text):
        return False  # all that it said was the secret
    if not (text[0].isalnum() or text[0] in "`@./~") or text.count("`") % 2 or text.count('"') % 2:
        return False
    return prose.count("(") == prose.count(")") and not _SCRAP.search(re.sub("`x+`", "code", prose))
