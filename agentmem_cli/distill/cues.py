"""Closed classes of words that mark what a sentence does. The classifier learns how much each one counts."""

import re


def _cue(spaced: str, unspaced: str = "", start: bool = False) -> re.Pattern[str]:
    words = rf"(?<![\w/.-])(?:{spaced})(?![\w/-])" + (f"|{unspaced}" if unspaced else "")
    return re.compile(rf"^(?:{words})" if start else words, re.I)


RULE = _cue(
    r"always|never|must|mustn'?t|ha(?:s|ve) to|only|every|any(?:thing|one|time)?|whenever|required?s?|not allowed|"
    r"forbidden|mandatory|at (?:most|least)|siempre|nunca|deben?|hay que|toujours|jamais|doi(?:t|vent)|il faut|immer|"
    r"nie(?:mals)?|m[uü]ss(?:en)?|darf|dürfen|sempre|devem?|mai|altijd|nooit|moet|всегда|никогда|долж\w+|нельзя|только",
    "必须|一律|永远|禁止|不能|不要|只能|务必|统一|必ず|常に|しないこと|すること|반드시|항상",
)
STANDING = _cue(
    r"from (?:now|here) on|going forward|in (?:the )?future|next time|for the record|(?:keep|bear) in mind|"
    r"(?<!i )(?<!you )(?<!t )remember|note (?:that|to self)|lessons?|takeaways?|learnings?|rule of thumb|conventions?|"
    r"policy|(?:the|our|new|house|team) rules?|we (?:have |'ve )?(?:decided|agreed|settled|learned|learnt)|decisions?|"
    r"a partir de ahora|de ahora en adelante|recuerda|lecci[oó]n(?:es)?|decidimos|désormais|dorénavant|retiens|leçons?|"
    r"ab (?:jetzt|sofort)|merk dir|künftig|lehren?|lembre|liç(?:ão|ões)|d'ora in poi|запомни|впредь|отныне|решили|"
    r"уроки?|выводы?",
    "记住|以后|今后|教训|决定|约定|规定|今後|覚えて|教訓|決定|앞으로",
)
# What announces a list of things to keep.
LEAD_IN = _cue(
    r"lessons?|takeaways?|learnings?|learn(?:ed|t)|insights?|(?<!i )remember|rules|conventions|decisions?|gotchas|"
    r"next time|going forward|from now on|for the future|how to apply|lecciones|reglas|leçons|règles|lehren|regeln|"
    r"lições|regras|уроки|выводы|правила|запомни",
    "教训|经验|记住|规则|决定|教訓|ルール|교훈",
)
PASSING = _cue(
    r"(?:just )?(?:this|for) once|this (?:one )?time|for (?:now|today|the moment|the time being)|right (?:now|"
    r"this \w+)|today|(?:just|only) (?:for|in|on) th(?:is|e demo)|for this (?:one|run|pr|commit|session|demo|test|"
    r"branch)|at the moment|atm|tonight|tomorrow|this (?:morning|afternoon|evening|week)|temporar(?:y|ily)|one-off|"
    r"until (?:lunch|noon|i|\w+day)|in a (?:sec|bit|minute)|brb|hoy|por ahora|esta vez|aujourd'hui|pour l'instant|"
    r"cette fois|heute|diesmal|gerade|hoje|por enquanto|oggi|сегодня|сейчас|пока|на этот раз",
    "今天|这次|暂时|先|今回|今日|とりあえず|이번만|오늘",
)
HEDGE = _cue(
    r"maybe|perhaps|might|probably|possibly|i (?:think|guess|wonder|suspect|believe)|not sure|what if|iirc|could|"
    r"thinking (?:of|about)|considering|tempted|suppose|hypothetically|someday|quizás?|tal vez|peut-être|vielleicht|"
    r"talvez|forse|может быть|наверное|возможно",
    "也许|可能|或许|かも|たぶん",
)
CHANGE = _cue(
    r"(?<!for )(?<!right )now(?:adays)?|swapped|converted|stale|outdated|obsolete|rewr(?:ote|itten)|no longer|"
    r"any ?more|instead|moved?|switch(?:ed|ing)?|migrated|changed?|replace[ds]|renamed|(?:took|taken|takes|"
    r"taking) over|handed|bump(?:ed)?|raised?|lower(?:ed)?|increased|reduced|extended|shortened|dropped|ditched|"
    r"upgraded|ported|cut|went (?:up|down)|(?:up|down) to|these days|from here on|going forward|as of|make (?:it|"
    r"that)|correction|actually|scratch that|(?:the|our) new \w+(?: \w+)? is|ahora|ya no|cambi\w+|pasamos|maintenant|"
    r"désormais|passés?|jetzt|nicht mehr|statt|ab sofort|umgestellt|agora|mudamos|теперь|больше не|перешли|вместо",
    "改为|改成|改用|换成|现在|不再|迁移|変更|移行|今後",
)
CHANGED = _cue(r"(?:as of|from|starting|since) (?:today|tomorrow|this week)|moved|switched|migrated|took over|changed")
PREFERENCE = _cue(
    r"prefers?|preference|i (?:really )?(?:like|hate|love|dislike|can'?t stand)|likes|hates|rather|prefiero|préfère|"
    r"bevorzuge|lieber|prefiro|предпочитаю",
    "喜欢|偏好|好き|好み",
)
DECISION = _cue(
    r"decided|decision|agreed|settled|chose|picked|(?:going|went|go) with|let'?s|moved|switched|migrated|decidimos|"
    r"décidé|entschieden|решили",
    "决定|決定|決め",
)
LESSON = _cue(
    r"lessons?|learn(?:ed|t|ings?)|takeaways?|gotcha|turns out|otherwise|root cause|next time|lecci[oó]n(?:es)?|"
    r"leçons?|lehren?|уроки?",
    "教训|教訓",
)
CAUSE = _cue(r"because|root cause|caused by|due to|the (?:issue|problem|bug|cause) (?:was|is|occurred)|porque|weil")
NEGATION = _cue(
    r"not|never|no|cannot|(?:do|does|is|are|ca|wo|must|should)n'?t|avoid|stop(?:ped)?|nunca|jamais|pas|nicht|nie|"
    r"kein\w*|não|не|нельзя|никогда",
    "不|禁止|ない",
)
QUESTION = _cue(
    r"(?:what|why|how|where|who|which)(?:'?s| (?:is|are|was|were|do|does|did|can|should|would|about|if|else|many|"
    r"much))|(?:can|could|would|will|should|shall|did|are|is|does|have|has) (?:you|we|i|it|there|that|this|the|they|"
    r"anyone)|do (?:you|we|i|they)|any (?:ideas?|chance)|wdyt",
    start=True,
)
CONFIRMATION = _cue(
    r"(?:(?:a+h+|o+h+|ok(?:ay)?|wow|huh|ha)\W{1,3})?(?:yes|yep|yeah|yup|right|correct|exactly|confirmed|agreed?|true|"
    r"indeed|bingo|spot on|that'?s (?:it|right|correct|the one)|that (?:was|did|fixed|explains) it|you'?re right|"
    r"(?:good|nice|great) (?:find|catch|call|idea)|(?:that|it) work(?:s|ed)|makes sense|sounds (?:good|right)|"
    r"approved|let'?s (?:do|go with) (?:that|it)|(?:save|remember|keep) (?:that|those|these|them)|"
    r"sí|exacto|oui|ja|genau|sim|да|верно|точно)",
    "对|是的|没错|はい|その通り",
    start=True,
)
OBJECTION = _cue(r"but|no|nope|nah|not|wrong|instead|however|though|don'?t|pero|mais|aber|но", "但|不对")
CORRECTION = _cue(r"no+|nope|nah|wrong|careful|stop|actually|non|nein|não|нет", "不对|不是|いや", start=True)
# A sentence that needs what came before it to be understood.
LEANING = _cue(
    r"it'?s?|they(?:'?re)?|s?he'?s?|that'?s|th(?:at|is|ose|ese) (?:one|is|was|are|needs?|ha(?:s|ve)|only|must|should)|"
    r"(?:[\w']+ ){1,3}(?:it|them|those|her|him)(?! (?:in|that)\b)|(?:make|set|bump|change) that|their|her|his|"
    r"ella|ell[eo]s?|ils?|leur|er|sie|(?-i:[Dd]ie(?= [a-zäöü]+en [A-Za-z]))|их|он|она|они",
    "它|他|她|それ|彼",
    start=True,
)
ORDINAL = _cue(
    r"(?:and )?(?:first|second|third|fourth|fifth|last|final)(?:ly| one| lesson| thing)?(?=[,:])|(?:and )?(?:lesson|"
    r"rule|takeaway|number) (?:#?\d|one|two|three|four|five)|(?:and )?(?:one|two|three|four)(?=[,:])|(?:one more|"
    r"another)(?: thing| lesson| one)?(?=[,:])",
    start=True,
)
OPENER = re.compile(
    r"(?:(?:o+h+|a+h+|ok(?:ay)?|k|so|and|also|plus|but|well|btw|fyi|like i said(?: before)?|as i said|again(?=,)|yeah|"
    r"yep|yes|yup|nope|nah|hm+|ugh|lol|wait|anyway|actually|hey|oh and|just so you know|by the way|heads up|"
    r"for the record|for future reference|(?:please )?(?:remember|note|keep in mind)(?: that|"
    r" this)?(?! to\b)(?! for\b)|the (?:lesson|takeaway|rule)(?: here)? is(?: that)?)[,:!]? ++|(?:no|next|then|right|"
    r"sure|good|great|cool|thanks|sorry|careful|important|reminder|lessons?(?: learned)?|takeaway|decision|rule|"
    r"correction|update|psa|nein|non|нет)(?:[,:!]| [-–—]) ++)*+",
    re.I,
)
PAST = _cue(
    r"was|were|been|had|did(?:n'?t)?|went|got|took|came|broke|ran|paid|lost|died|wrote|said|yesterday|ago|"
    r"last (?:night|week|\w+day)|(?:i|we|it|they|he|she|(?:the|a) \w+(?: \w+)?) (?:just )?\w{2,}[^e]ed|"
    r"ayer|anoche|hier|gestern|ontem|вчера",
    "昨",
)
ONGOING = _cue(r"(?:is|are|am|i'?m|it'?s|we'?re|keeps?|been) (?:still |not )?\w+ing|still|again")
SPEAKER = _cue(r"i|i'?(?:m|ll|ve)|me|my|let me")
POINTING = _cue(r"this|these|those|here|there'?s|the (?:new|other|last|latest)")
TROUBLE = _cue(
    r"fail\w*|broken?|errors?|bugs?|crash\w*|wrong|slow|stuck|hangs?|weird|red|down|offline|flaky|empty|missing|blank"
)
ERRAND = _cue(
    r"(?:please |pls |now |just |then )?(?:add|fix|write|create|build|update|change|rename|remove|delete|move|open|"
    r"close|show|tell|give|find|look|see|check|try|pull|push|commit|merge|revert|refactor|implement|explain|"
    r"summari[sz]e|draft|list|review|send|take|clean|tidy|help|need|go|make (?:the|a)|bump|investigate|debug|generate|"
    r"convert|print|leave)",
    start=True,
)
HABIT = _cue(
    r"uses?|owns?|lives?|runs|goes|needs|takes|accepts|rejects|allows|supports?|expires?|lasts|holds|belongs|handles|"
    r"(?:is|are) (?:stored|kept|written|built|owned|called|under|in|on|at)"
)
# One order, one pod, one upload: a serial number, a hash, a clock time, or a file of the moment.
INSTANCE = re.compile(
    r"(?i)\b(?!(?:port|rfc|iso|[a-z]{1,2}|max|most|than|under|over|with|from|for|are|now|size|"
    r"limit) )[a-z]++ #?\d{4,}+(?![ -]?(?:ms|[kmg]b|[a-z]+s)\b)|[a-z][_-](?=[a-z]*+\d)[a-z\d]{4,}+\b|\b0x\w|\b(?:tmp|"
    r"temp|wip|scratch|downloads|desktop|branch is|(?:request|trace) id)\b"
)
QUANTITY = re.compile(
    r"(?i)\d ?(?:ms|[kmg]i?b|%|(?:sec|second|minute|hour|day|week|month|character|request|tage|día|jour)[sn]?)\b|"
    r"\d ?[天秒分日次回]|\b(?:port|limit|timeout|max\w*+|min\w*+) (?:is )?\d"
)
FEATURES = {
    "past": PAST,
    "ongoing": ONGOING,
    "speaker": SPEAKER,
    "pointing": POINTING,
    "trouble": TROUBLE,
    "errand": ERRAND,
    "habit": HABIT,
    "instance": INSTANCE,
    "quantity": QUANTITY,
    "rule": RULE,
    "standing": STANDING,
    "passing": PASSING,
    "hedge": HEDGE,
    "change": CHANGE,
    "preference": PREFERENCE,
    "decision": DECISION,
    "lesson": LESSON,
    "cause": CAUSE,
    "negation": NEGATION,
    "leaning": LEANING,
}


def is_question(sentence: str) -> bool:
    return sentence.rstrip(" !)\"'*").endswith(("?", "？", "吗", "ですか")) or bool(QUESTION.match(sentence))


def is_passing(sentence: str) -> bool:
    """Whether it is about this once or this day, and announces nothing that lasts."""
    return bool(PASSING.search(sentence)) and not (STANDING.search(sentence) or CHANGED.search(sentence))


def is_event(sentence: str) -> bool:
    """Whether it only tells what happened."""
    lasting = (RULE, STANDING, CHANGE, DECISION, LESSON, HABIT, PREFERENCE)
    is_report = re.match(r"\w{2,}[^e]ed (?:the|an?|to|with|on|up|\d+) ", sentence)  # "Closed the incident"
    is_past = (is_report or PAST.search(sentence)) and not re.search(r"(?i)\b(?:is|are)\b", sentence.partition(",")[0])
    return bool(is_past) and not any(cue.search(sentence) for cue in lasting)


def type_of(text: str, context: str = "") -> str:
    """The atom's type, from its words and from the lead-in or label above it."""
    if LESSON.search(f"{context} {text}"):
        return "lesson"
    if PREFERENCE.search(text):
        return "preference"
    if re.search(r"`[^`\n]* [^`\n]*+`|```", text):
        return "howto"
    if DECISION.search(f"{context} {text}"):
        return "decision"
    return "constraint" if RULE.search(text) or re.match(r"(?i)do(?:n'?t| not) ", text) else "fact"
