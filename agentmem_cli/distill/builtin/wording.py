"""Making a sentence read well outside its conversation, and telling when it cannot."""

import re

from agentmem_cli.distill import cues, names
from agentmem_cli.distill.sentences import mask_code, split
from agentmem_cli.index import analysis
from agentmem_cli.index.stopwords import STOPWORDS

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
_ERRAND_CLAUSE = re.compile(
    r"(?i)(?:,| -| so)? (?=(?:can|could|would) (?:you|we)\b)|, (?=please\b|pls\b|let me know\b)"
)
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
    r"|\b(?:the (?:one|two|current)|above|below|earlier|option \w|the (?:latter|former|same|other|rest|following))\b"
    r"|\bthe (?:first|second|third|last|new|old) (?:ones?|part|point)\b"
    r"|\b(?:do|fix|add|try|keep|use|implement) (?:both|either)\s*(?:[,.;!]|$)"
    r"|#\d|\blines? \d|\.\w+:\d|/(?:Users|home|tmp)/|\[Image"
)
_OWN_CLAUSE = re.compile(
    r"(?i)(?:[,:]|\b(?:but|because|since|so|that'?s why)) (?=(?:we|i (?:also )?do ?n'?o?t) \w+ \w)"
)
_WE_SHOULD = re.compile(
    r"(?i)(?:^|, )(?:we (?:should|need to)|let'?s) (?:also |just |at least )?(?!keep|use|always|never)"
)
_POLITENESS = re.compile(
    r"(?i)(?:please,? |just |now,? |then |let'?s |i(?:'d| would)? (?:do )?(?:want|like|need) to )*+"
)
_OBJECT = re.compile(r"(?i)(?:the|an?|all|any|my|our|your|me|us|it|them|that|which|what|if|whether|both|up|out|to)\b")
# Orders of these kinds say how to work, where others say what to work on.
_MANNER = re.compile(r"(?i)(?:always|never|use|keep|prefer|avoid|stay|stick|remember|do ?n'?o?t)\b")
_OPENS_A_CLAUSE = re.compile(r"(?i)(?:when|if|once|while|to|for|before|after|in|on|as|\w+ing)\b")
_HAS_A_VERB = re.compile(
    r"(?i)\b(?:is|are|was|were|be|has|have|does|do|can|will|should|must|need|want|we|you|i|\w+n'?t|\w+[^s\W](?:s|ed))\b"
)
_RECURRING_OCCASION = re.compile(r"(?i)\b(?:before|after|when|every)\b")
# Code, a screen's text, a note in shorthand, or a question without its mark.
_SCRAP = re.compile(
    r"(?i)[{}]|\S{60}|->|→|…|\.\.\.$| \* |^(?:is|was|are|here) |\b(?:can|could) you\b|\bwhy (?:you|we)\b"
)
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


def is_order(text: str) -> bool:
    """Whether it asks for a piece of work. No list holds every verb, so a first word before an object counts too."""
    rest = _POLITENESS.sub("", mask_code(text), count=1)
    if _MANNER.match(rest):
        return False
    first, _, following = rest.partition(" ")
    is_verb = first.isalpha() and first.lower() not in STOPWORDS["english"] and not first.endswith(("s", "ly", "ing"))
    return len(rest) < len(text) or bool(cues.VERB.match(rest)) or (is_verb and bool(_OBJECT.match(following)))


def says_how_to_work(text: str) -> bool:
    """As "Prefer small commits" and "Don't run the browser tests" do."""
    return bool(_MANNER.match(text))


def proposes_work(text: str) -> bool:
    """As "..., we should add a test" and "we don't need to commit" do."""
    prose = mask_code(text)
    proposal = _WE_SHOULD.search(prose)
    is_task = proposal is not None and bool(cues.VERB.match(prose[proposal.end() :]))
    return is_task or bool(re.search(r"(?i)\bwe (?:do ?n'?o?t )?need\b", prose))


def names_an_occasion(text: str) -> bool:
    return bool(_RECURRING_OCCASION.search(mask_code(text)))


def is_fragment(text: str) -> bool:
    """Whether an English sentence lacks a main clause, as "When running the tests" and a line of a list do."""
    prose = re.sub("`x+`", "code", mask_code(text))
    if (
        not prose.isascii()
        or analysis.language_of(prose.split()) != "english"
        or _MANNER.match(prose)
        or is_order(text)
    ):
        return False
    if re.search(r"\d", prose):  # "going with 20 for the batch size"
        return False
    if not _OPENS_A_CLAUSE.match(prose):
        return not _HAS_A_VERB.search(prose.partition(" ")[2]) and not re.match(r"(?i)(?:we|i|you)\b", prose)
    return not re.search(
        r"(?i)[,:]|\w+ \w+ (?:we|you|i|use|run|always|never|is|are|has|have|must|should|\w+s)\b", prose
    )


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
