"""Small classes of words that show what a sentence does: it gives a rule, hedges, announces a change, and so on."""

import re
from typing import NamedTuple


class Cue(NamedTuple):
    """A pattern that ignores case. It is compiled on first use, since the prompt hook needs only a few of them."""

    pattern: str

    def search(self, text: str) -> re.Match[str] | None:
        return re.search(self.pattern, _plain(text), re.I)

    def match(self, text: str) -> re.Match[str] | None:
        return re.match(self.pattern, _plain(text), re.I)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return re.fullmatch(self.pattern, _plain(text), re.I)


def _plain(text: str) -> str:
    return text.replace("’", "'")  # as phones and editors type it


def anywhere(words: str, unspaced: str = "") -> Cue:
    """`unspaced` is for scripts that put no spaces between words."""
    pattern = rf"(?<![\w/.-])(?:{words})(?![\w/-])"
    return Cue(f"{pattern}|{unspaced}" if unspaced else pattern)


def _at_start(words: str, unspaced: str = "") -> Cue:
    return Cue(f"^(?:{anywhere(words, unspaced).pattern})")


RULE = anywhere(
    r"always|never(?! mind)|must|mustn'?t|(?<!we )(?<!i )ha(?:s|ve) to|whenever|every time|not allowed|forbidden|"
    r"mandatory|siempre|nunca|deben?|hay que|toujours|jamais|doi(?:t|vent)|il faut|immer|nie(?:mals)?|m[uü]ss(?:en)?|"
    r"darf|dürfen|sempre|devem?|altijd|nooit|moet|всегда|никогда|долж\w+|нельзя",
    "必须|一律|永远|禁止|只能|务必|统一|必ず|常に|しないこと|すること|반드시|항상",
)
# The speaker says outright that it is to last.
STANDING = anywhere(
    r"from (?:now|here) on|going forward|in (?:the )?future|next time|for the record|(?:keep|bear|have) in mind|"
    r"(?<!i )(?<!you )(?<!t )remember|lessons?|takeaways?|rule of thumb|(?:our|house|team) (?:rule|convention|policy)|"
    r"we(?: have|'ve)? (?:decided|agreed|settled|learned|learnt)|on purpose|deliberately|a partir de ahora|"
    r"de ahora en adelante|recuerda|decidimos|désormais|dorénavant|retiens|ab (?:jetzt|sofort)|merk dir|künftig|"
    r"lembre|d'ora in poi|запомни|впредь|отныне",
    "记住|以后|今后|教训|约定|今後|覚えて|教訓|앞으로",
)
# Before a colon or in a heading, these announce things to keep.
LEAD_IN = anywhere(
    r"lessons?|takeaways?|learnings?|learn(?:ed|t)|(?<!i )remember|(?:ground|house|our|team) rules|conventions|"
    r"decisions?|gotchas|next time|going forward|from now on|for the future|lecci[oó]n(?:es)?|reglas|leçons?|règles|"
    r"lehren|regeln|lições|regras|уроки|выводы|правила|запомни",
    "教训|经验|记住|规则|教訓|ルール|교훈",
)
INSTRUCTION_FILE = Cue(r"\b(?:claude|agents|gemini)\.md\b|\bcursorrules\b")
PASSING = anywhere(
    r"(?:this|for) once|this (?:one )?time|for (?:now|today|the moment|the time being)|right now|today|yet|tonight|"
    r"tomorrow|at the moment|this (?:morning|afternoon|week|run|pr|commit|session|branch)|temporar(?:y|ily)|"
    r"never ?mind|after all|while you(?:'?re| are) (?:at it|(?:in )?there)|there(?:'s| is| are) (?:some |more )?new|"
    r"hoy|por ahora|esta vez|aujourd'hui|pour l'instant|cette fois|heute|diesmal|erstmal|hoje|por enquanto|oggi|"
    r"сегодня|пока|на этот раз",
    "今天|这次|暂时|今回|今日|とりあえず|이번만|오늘",
)
HEDGE = anywhere(
    r"maybe|perhaps|might|probably|possibly|likely|i (?:guess|figure|feel|wonder|suspect)|wondering|not sure|what if|"
    r"iirc|thinking (?:of|about)|considering|suppose|quizás?|tal vez|peut-être|vielleicht|talvez|forse|может быть|"
    r"наверное|возможно",
    "也许|可能|或许|かも|たぶん",
)
CHANGE = anywhere(
    r"(?<!for )(?<!right )now|no longer|any ?more|instead|moved?|switch(?:ed|ing)?|migrated|changed?|replace[ds]|"
    r"renamed|swapped|(?:took|taken|takes|taking) over|raised?|lower(?:ed)?|increased?|reduced?|dropped|upgraded|"
    r"these days|from here on|going forward|as of|make (?:it|that)|actually|scratch that|ahora|ya no|cambi\w+|"
    r"maintenant|désormais|jetzt|nicht mehr|statt|ab sofort|agora|теперь|больше не|вместо",
    "改为|改成|改用|换成|现在|不再|迁移|変更|移行|今後",
)
PREFERENCE = anywhere(
    r"prefers?|preference|i (?:really |do ?n'?o?t )?(?:like|hate|love|dislike)|likes|hates|rather|prefiero|préfère|"
    r"bevorzuge|lieber|prefiro|предпочитаю",
    "喜欢|偏好|好き|好み",
)
DECISION = anywhere(
    r"decided|decisions?|agreed|settled|chose|picked|(?:going|went|go) with|let'?s (?:use|keep|stick)|on purpose|"
    r"moved|switched|migrated|renamed|decidimos|décidé|entschieden|решили",
    "决定|決定|決め",
)
LESSON = anywhere(
    r"lessons?|learn(?:ed|t|ings?)|takeaways?|gotchas?|turns out|root cause|next time|lecci[oó]n(?:es)?|leçons?|"
    r"lehren?|уроки?",
    "教训|教訓",
)
REASON = anywhere(
    r"because|since|otherwise|or else|so that|that'?s why|due to|porque|parce que|weil|sonst|потому что",
    "因为|否则|ので|때문",
)
CONTRAST = anywhere(r"instead of|rather than|not \w+ but|(?<=, )(?:not|never)|statt|en vez de|au lieu de|вместо")
NEGATION = anywhere(
    r"not|never|no|cannot|(?:do|does|is|are|ca|wo|must|should)n'?t|avoid|stop(?:ped)?|nunca|jamais|pas|nicht|nie|"
    r"kein\w*|não|не|нельзя|никогда",
    "不|禁止|ない",
)
PROHIBITION = anywhere(r"(?<!i )(?:do not|don'?t)")
# It ties an action to an occasion that will come again.
OCCASION = anywhere(r"when(?:ever)?|before|after(?:wards)?|once|every|each|if")

QUESTION = _at_start(
    r"(?:what|why|how|where|who|which)(?:'?s| (?:is|are|was|were|do|does|did|can|should|would|about|if|else|many|"
    r"much))|(?:can|could|would|will|should|shall|did|are|is|was|does|have|has)(?:n'?t)? (?:you|we|i|it|there|that|"
    r"this|the|they|anyone|your)|do (?:you|we|i|they)|any (?:ideas?|chance)"
)
CORRECTION = _at_start(r"no+|nope|nah|wrong|stop|actually|wait|but|again|non|nein|não|нет", "不对|不是|いや")
# The start of an order.
VERB = _at_start(
    r"add|always|answer|ask|avoid|build|call|change|check|close|commit|create|delete|deploy|do|don'?t|explain|find|"
    r"fix|give|go|implement|keep|let'?s|list|log|look|make|merge|move|never|open|pin|please|push|put|read|rebase|"
    r"refactor|remove|rename|return|revert|review|run|send|set|show|store|take|tell|test|try|update|use|write"
)
ORDINAL = _at_start(
    r"(?:and )?(?:first|second|third|fourth|fifth|last|final)(?:ly| one| lesson| thing)?(?=[,:])|"
    r"(?:one more|another)(?: thing| lesson| one)?(?=[,:])"
)
GOING_ON = _at_start(r"(?:oh,? )?(?:and|also|plus)")


def is_question(sentence: str) -> bool:
    return sentence.rstrip(" !)\"'*").endswith(("?", "？", "吗", "ですか")) or bool(QUESTION.match(sentence))


def is_passing(sentence: str) -> bool:
    """Whether it is about this once or this day, and announces nothing that lasts."""
    return bool(PASSING.search(sentence)) and not STANDING.search(sentence)


def type_of(text: str, context: str = "") -> str:
    """The atom's type, from its words and from the lead-in or label above it."""
    if LESSON.search(f"{context} {text}"):
        return "lesson"
    if PREFERENCE.search(text):
        return "preference"
    if re.search(r"`[^`\n]* [^`\n]*+`", text):
        return "howto"
    if DECISION.search(f"{context} {text}"):
        return "decision"
    if RULE.search(text) or re.search(r"(?i)^do ?n'?o?t |\bonly\b|\bshould\b", text):
        return "constraint"
    return "fact"
