"""Which statements become atoms, which become drafts, and which nothing."""

import re

from agentmem_cli.distill import cues, names
from agentmem_cli.distill.builtin import classifier, wording
from agentmem_cli.distill.builtin.statements import Statement
from agentmem_cli.distill.candidates import MAY_NOT_LAST

# The probabilities from which a statement becomes a current atom, and a draft.
KEEP, DRAFT = 0.45, 0.38
# The wording's log odds from which a plain statement is kept, by how much else speaks for it.
LOW_BAR, MIDDLE_BAR, HIGH_BAR = -1.0, 0.5, 1.5
TRAP_BAR = 4.0
LONGEST_PLAIN = 16  # words, amid work
HABIT = "you have asked for this in several conversations"

_SAYS_SOMETHING = re.compile(
    r"(?i)[\d`]|^(?:use|keep|prefer|avoid)\b|\b(?:is|are|has|have|needs?|must|should|always|never|only|not|\w+n't|we|you|i)\b"
    r"|[^\x00-\x7f]"
)
_PERSONAL = re.compile(r"(?i)\b(?:i|i'?m|my|me|you|your)\b")
_CHOICE_OR_FIGURE = re.compile(
    r"(?i)^(?:we (?:\w+ly |only )?(?:use|keep)|use [\w`]|i (?:prefer|use))|\b(?:is|are|for|on|in|to|of)(?: port)? \d"
)


def doubt_about(statement: Statement, kept_before: bool) -> str | None:
    """An empty string for a current atom, the reason for a draft, or None for neither.

    `kept_before` says whether the person's statement before this one became a current atom.
    """
    if statement.is_announced:
        # Amid work, a list under "learnings" is as often their headings as the learnings themselves.
        return (
            statement.doubt
            if statement.is_only_talk or _SAYS_SOMETHING.search(statement.text) or wording.is_order(statement.text)
            else None
        )
    if statement.said_before > 1 and wording.is_order(statement.text) and wording.names_an_occasion(statement.text):
        return HABIT  # as a standing order it might do harm, so a person decides
    if statement.role == "assistant":
        return statement.doubt if _is_a_trap(statement) else None
    if is_errand(statement):
        return None
    probability = classifier.shipped().probability(statement)
    if "supposition" in statement.signs and not statement.signs & {"names a command", "said to last"}:
        return None  # "if ..., we should ..." specifies a feature
    if probability >= KEEP or _is_plainly_stated(statement, kept_before):
        return statement.doubt
    return MAY_NOT_LAST if probability >= DRAFT and not statement.doubt else None


def is_errand(statement: Statement) -> bool:
    """Whether it asks for a piece of work or a feature, or reports a fault, and says nothing beyond that."""
    text, signs = statement.text, statement.signs
    if signs & {"said to last", "settled"} or cues.RULE.search(text):
        return False
    if wording.proposes_work(text) and not signs & {"general", "names a command"}:
        return True
    if "contrast" in signs and not signs & {"trouble", "wish"}:
        return False
    if wording.is_order(text):
        return not (
            "names a command" in signs
            and (wording.names_an_occasion(text) or "contrast" in signs or " running " in text)
        )
    if "trouble" in signs:
        return True
    if "wish" in signs:
        is_taste = cues.PREFERENCE.search(text) or re.search(r"(?i)\bdo ?n'?o?t (?:want|like)", text)
        return not (is_taste or "`" in text or signs & {"general"} or wording.names_an_occasion(text))
    return False


def _is_a_trap(statement: Statement) -> bool:
    """Real conversations have too few findings that last to learn from, so only their wording is judged."""
    odds = classifier.shipped().wording_odds("assistant", statement.text)
    return odds >= (LOW_BAR if "praised" in statement.signs else TRAP_BAR)


def _is_plainly_stated(statement: Statement, kept_before: bool) -> bool:
    """Real conversations hold too few sentences such as "The gateway listens on port 8443" to learn them from."""
    text, signs = statement.text, statement.signs
    odds = classifier.shipped().wording_odds("user", text)
    if kept_before and "goes on" in signs and statement.is_only_talk:  # "And run the linter."
        return True
    if "said to last" in signs:
        return odds >= LOW_BAR and not signs & {"story", "long message", "supposition"}
    if signs & {"trouble", "story", "supposition", "impersonal"}:  # it is about the work at hand
        return False
    is_rule, is_definite = cues.RULE.search(text), _CHOICE_OR_FIGURE.search(text)
    if statement.is_only_talk:
        # A file or a branch in a chat is mostly the one at hand.
        lasting_names = [name for name in names.names_in(text) if name[0] == "`" or not re.search(r"[./]", name)]
        names_a_thing = lasting_names and not _PERSONAL.search(text)
        return odds >= (LOW_BAR if is_rule or is_definite or names_a_thing else MIDDLE_BAR)
    # Amid work, most that sounds like a fact describes the code or the feature being built.
    if "short message" not in signs or "detail" in signs or len(text.split()) > LONGEST_PLAIN:
        return False
    if is_rule:
        return odds >= LOW_BAR
    # "Use an enum for the states" reads like a rule too. Only a correction is likely to be about how the agent works.
    if "corrects" in signs and wording.says_how_to_work(text):
        return odds >= MIDDLE_BAR
    return odds >= HIGH_BAR and bool(is_definite)
