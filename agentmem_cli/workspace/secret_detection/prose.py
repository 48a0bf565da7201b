"""Secrets in sentences: a word that looks like one, near a word that says so."""

import re
from collections.abc import Iterator

from agentmem_cli.workspace.secret_detection.rules import QUOTED, Rule, Secret, apply, positions_of, value_span
from agentmem_cli.workspace.secret_detection.values import is_literal, is_password_like, is_random

_PASSWORD_WORDS = (
    *("password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "wachtwoord", "mot de passe"),
    *("contraseña", "senha", "hasło", "lösenord", "пароль", "密码", "密碼", "口令", "パスワード", "비밀번호"),
)
_LOGIN_WORDS = ("pw", "pwd", "pass is", "creds", "credentials", "login", "log in", "logs in", "sign in", "mdp", "clave")
_KEY_WORDS = (
    "key",
    "token",
    "secret",
    "pat",
    "schlüssel",
    "clé",
    "chave",
    "ключ",
    "токен",
    "密钥",
    "令牌",
    "キー",
    "トークン",
)
_CUE = "(?i)(?<![a-z_./-])(?:({})|({})|({}))s?(?![a-z_(/=>\\\\-])".format(
    *("|".join(words) for words in (_PASSWORD_WORDS, _LOGIN_WORDS, _KEY_WORDS))
)
_HINTS = (*_PASSWORD_WORDS, *_LOGIN_WORDS, *_KEY_WORDS)
_HARMLESS_KEYS = ("public ", "publishable ", "cache ", "idempotency ", "primary ", "partition ", "page ")
_REACH = 100  # characters from the cue to the start of the secret
_OUT_OF_REACH = r"""\n|\\n|\[redacted |": ?["{\[]|",\s?\""""  # another line, a secret found already, or a field of JSON
_COLON_AND_BREAK = r"(?::| is) *+\n\s*+(?:```\w*+\s++)?"  # which leads on to the next line
_WORD = r"([!#-&(-_a-~À-ɏЀ-ӿ]{6,}+)"  # printable Latin or Cyrillic, without quotes
# What stands between two passwords: "A and B", "A for prod, and for staging it is B".
_PLACE = r"(?:for|on|in) (?:the )?[\w.-]++"
_AND_ANOTHER = (
    rf"""(?i)["'`*]*+(?: {_PLACE})?(?:,? (?:and|or)|[,;])(?: {_PLACE},?)?"""
    r"""(?: (?:it is|it['’]?s|use|the \w++ one is))? ["'`*]*+"""
)
# What leads up to a value: "is", "set to", a colon, or the slash of "admin / hunter2".
_LEAD_IN = (
    r"(?i)(?:\b(?:is|are|was|be|to|it['’]?s|now|use|try|with|ist|lautet|est|es|é|è)|[:=：/是为は는—–→]|->| -)"
    r"""(?: (?:now|still|just|currently|actually|literally|probably|always))?[\s:"'`*“‘«「]*+(?:```\w*+\s++)?\Z"""
)
_ARTICLE = r"\b(?:the|my|our|its|your|as)\b[\w -]{1,30}\Z"
_NAMED_AFTERWARDS = rf"""[ "'`*”’,(]*+(?:(?:as|is|was|for|that['’]s|that is|<-+|—|-) )?{_ARTICLE}"""
_NAME_OF_SOMETHING_ELSE = r"(?i)\b(?:user(?:name)?|account|host|commit|branch|ticket|version|for|on|in|of|at)[ :`]++\Z"
_STATED = (
    r"(?:password|passphrase|passcode)(?: (?:for|of|on|to)(?: [\w.@-]++){1,5}?)?"
    r"(?: is| was|(?: set| changed)? to|['’]s|, (?:it['’]?s|it is|which is))"
)
_PLAIN_WORD = r"(?:(?:now|still|just|literally) )?([a-z]{3,}+(?:-[a-z]{2,}+){2,}+|[a-z]{14,}+)(?=[,.]?(?:\s|\Z))"
_ENGLISH_ENDING = r"(?:ed|ing|ly|ble|ive|tion|ent|-only|-date)\Z"

_RULES = (
    # A password that is only words shows by its quotes, or by being too long for a word.
    Rule("password", ("pass",), rf"(?i)\b{_STATED}:? (?:now |still |just )?{QUOTED}", is_literal),
    Rule(
        "password",
        ("pass",),
        rf"(?i)\b{_STATED}:? {_PLAIN_WORD}",
        lambda word: is_literal(word) and not re.search(_ENGLISH_ENDING, word),
    ),
    Rule(
        "password",
        ("pin", "pass", "code is"),
        r"(?i)\b(?:pin|pin code|passcode|password|(?:door|backup|recovery|unlock) code)"
        r"(?: (?:for|of|on|to)(?: [\w-]++){1,5}?)?(?: is:?|:) (\d{4}[\d-]*+)(?![\w.]\w)",
    ),
    Rule(
        "password",
        ("seed phrase", "recovery phrase", "mnemonic"),
        r"(?i:seed phrase|recovery phrase|mnemonic)[^\n:]{0,40}?(?::| is)\s++((?:[a-z]{3,8}+ ){11,23}[a-z]{3,8}+)",
    ),
    Rule("password", ("app password",), r"(?i:app password)[^\n]{0,40}?(?::| is) ((?:[a-z]{4} ){3}[a-z]{4})\b"),
)


def find(text: str) -> Iterator[Secret]:
    yield from apply(_RULES, text)
    for position in positions_of(_HINTS, text):
        cue = re.compile(_CUE).match(text, position)
        if cue and (span := _after(cue) or _before(cue)):
            yield Secret("password", *span)
            while span := _another(cue, span[1]):
                yield Secret("password", *span)


def _after(cue: re.Match[str]) -> tuple[int, int] | None:
    text = cue.string
    if text[max(0, cue.start() - 12) : cue.start()].lower().endswith(_HARMLESS_KEYS):
        return None
    for start, end in _words(text, cue.end(), cue.end() + _REACH):
        between = text[cue.end() : start]
        if re.search(_OUT_OF_REACH, re.sub(_COLON_AND_BREAK, "", between)):
            return None
        if re.search(_NAME_OF_SOMETHING_ELSE, between):
            continue
        is_adjacent = not between.strip(" \"'`*")
        is_introduced = bool(re.search(_LEAD_IN, between)) or (is_adjacent and bool(between))
        if _fits(cue, text[start:end], is_introduced):
            return start, end
    return None


def _another(cue: re.Match[str], position: int) -> tuple[int, int] | None:
    """The next of several values for one cue, of which the last ended at `position`."""
    text = cue.string
    if position > cue.end() + 3 * _REACH:
        return None
    for start, end in _words(text, position, position + _REACH):
        if re.fullmatch(_AND_ANOTHER, text[position:start]) and _fits(cue, text[start:end], is_introduced=True):
            return start, end
    return None


def _before(cue: re.Match[str]) -> tuple[int, int] | None:
    """As in "use hunter2 as the password"."""
    text = cue.string
    if not re.search(_ARTICLE, text[max(0, cue.start() - 40) : cue.start()]):
        return None
    for start, end in _words(text, max(0, cue.start() - 2 * _REACH), cue.start()):
        between = text[end : cue.start()]
        is_introduced = bool(re.match(r"\W*+(?:as|is) ", between)) and bool(cue[1])
        if re.match(_NAMED_AFTERWARDS, between) and _fits(cue, text[start:end], is_introduced):
            return start, end
    return None


def _words(text: str, first: int, last: int) -> Iterator[tuple[int, int]]:
    """The spans of the longer words that start between these positions, without the punctuation around them."""
    for word in re.compile(_WORD).finditer(text, first, last + 2000):
        if word.start() >= last:
            return
        start, end = value_span(word)
        opening = re.match(
            r"(?:\*\*|[(:=]|[a-z]{3,20}[:/](?!/)){0,3}+", text[start:end]
        )  # also the user in `admin/hunter2`
        yield start + len(opening[0] if opening else ""), end


def _fits(cue: re.Match[str], word: str, is_introduced: bool) -> bool:
    says_password, says_login, _says_key = cue.groups()
    if "=" in word.rstrip("=") and not is_introduced:
        return False  # An assignment, which has rules of its own.
    if not is_password_like(word):
        return False
    has_both_cases = word not in (word.lower(), word.upper())
    is_strong = has_both_cases and bool(re.search(r"[\d!#$%]", word))
    if says_password:
        return is_introduced or is_strong
    if says_login:
        return is_introduced and (is_strong or bool(re.fullmatch(r"[a-z]++\d++!?", word)) or is_random(word))
    if is_introduced:
        return is_random(word) or (is_strong and cue[0].lower() == "secret")
    return len(word) >= 20 and is_random(word) and not re.fullmatch(r"[0-9a-f]{40}|.*-[0-9a-f]{12}", word)
