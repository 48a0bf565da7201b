"""Whether a prompt sounds like a correction or a standing wish. The prompt hook asks, so this loads no classifier."""

from agentmem_cli.distill import cues
from agentmem_cli.workspace.markdown import without_fences

LONGEST_READ = 1500  # characters

_STANDING_WISHES = (
    cues.STANDING,
    cues.RULE,
    cues.INSTRUCTION_FILE,
    cues.anywhere(
        r"we (?:\w+ly |also |just )?(?:do ?n'?o?t|only|use|want|prefer)|i (?:also |really )?do ?n'?o?t (?:want|like)|"
        r"i(?:'d| would)? (?:rather|prefer)|i'?d like (?:us|to see)|should (?:not|only|be)|shouldn'?t|make sure|"
        r"stick (?:to|with)|let'?s not|note (?:this|that)|intentional|acceptable|keep (?:it|our|them)|for all \w+s"
    ),
)
_CORRECTIONS = (
    cues.Cue(r"^(?:no|nope|nein|non|нет|不对)\b(?! (?:need|problem|worries))|^\w+,? but\b"),
    cues.Cue(r"(?:^|[.,!] | and )(?:please )?do ?n'?o?t (?!fix|change|do\b)"),  # but not "don't fix anything yet"
    cues.anywhere(
        r"(?:is|that'?s|are) (?:not correct|wrong|fine)|i (?:did ?n'?o?t say|said|told you)|"
        r"why (?:did|are)n'?t (?:you|we)|can we not|does ?n'?o?t make sense|happened again|"
        r"instead of|rather than|(?:run|running|use) [`\"]\S+"
    ),
)


def sounds_lasting(own_words: str) -> bool:
    text = without_fences(own_words)[:LONGEST_READ]
    return any(sign.search(text) for sign in (*_STANDING_WISHES, *_CORRECTIONS))
