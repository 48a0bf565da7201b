"""Values given to a name that says they are secret: in settings, code, options, queries and tables."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from agentmem_cli.workspace.secret_detection.rules import QUOTED, VALUE, Secret, is_quoted, positions_of, value_span
from agentmem_cli.workspace.secret_detection.values import is_code, is_literal, is_password_like, is_random

# How sure a name makes us. Any value of a `password` is one; a `key` is more often no secret at all.
Strength = Literal["password", "secret", "maybe", ""]

_HINTS = (
    *("pass", "pw", "psk", "pin", "mnemonic", "secret", "token", "cred", "_pat", "salt", "pepper"),
    *("key", "auth", "sig", "cookie", "sess", "sid", "seed"),
)
_LONGEST_NAME = 100
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_NAME = re.compile(rf"[\w.-]{{1,{_LONGEST_NAME}}}+", re.A)
_PASSWORD = (
    r"(?:passw(?:or)?d|passphrase|passcode|(?:store|key|ssh|db|pg)pass|_(?:db)?pwd?|_psk|_mnemonic)_|_(?:pass|pin)_$"
)
_SECRET = (
    r"(?:secret|token|credentials?|_creds|_pat|_salt|_pepper|(?:api|access|private|account|signing|encryption|master|"
    r"auth|license|app|application|service|admin|subscription|shared|deploy|hmac)_?keys?)_"
)
_MAYBE = r"(?:key|auth|authorization|_sig|signature|cookie|_session|sessionid|sessid|_sid|_seed)_"
# After these words a name is about a secret, and does not hold it: `PASSWORD_FILE`, `token_url`.
_ABOUT = (
    r"_(?:file|path|dir|url|uri|endpoint|name|ids?|arn|ref|env|var|header|field|type|kind|len|length|size|count|limit|"
    r"usage|ttl|expiry|expires|at|policy|prefix|pattern|regex|label|prompt|error|method|mode|stdin|command|version|"
    r"algorithm|encryption|authentication|encoder|manager|store|provider|reset|rate|user|username|host|sha)_"
)
_NOT_SECRET = r"_(?:public|publishable|pub|page|next|cache|idempotency|primary|foreign|sort|partition)_"

_CLOSE = r"""[\\"'*`\]]{0,3}+"""
_SIGN = r"[ \t]{0,60}+(?:(?:: ?&?\w{1,20}+ )?[:?]?=>?(?!=)|:(?!:)-?|：|<-)"
_ASSIGNED = rf"{_CLOSE}{_SIGN}(?:\*\*)?[ \t]{{0,60}}+(?:[bfru]?(?=[\"'])|\[\]byte\(|[|>]-?\n\s++)?{VALUE}"
_NEARBY = "|".join(
    (
        r">([^<\n]{1,300}+)</",  # an XML element
        rf"""["']?,?\s{{1,40}}+["']?(?i:value|default)["']? ?[:=] ?{VALUE}""",  # a name and a value as two fields
        rf"""["'](?:, ?|\)? (?:\|\||\?\?|or) ){QUOTED}""",  # `setenv("NAME", "value")`, or a fallback
        rf"(?:\(| (?:\|\||\?\?) ){QUOTED}",  # `setPassword("value")`
        r"`? *+\| *+`?([^\s|`]{1,300}+)`? *+\|",  # a row of a table
    )
)
_AFTER_SPACE = rf"[ \t]{{1,60}}+{VALUE}"


def find(text: str) -> Iterator[Secret]:
    for name in _names(text):
        strength = _strength(name[0])
        if strength and (span := _value_of(name, strength)):
            yield Secret("password", *span)


def _names(text: str) -> Iterator[re.Match[str]]:
    """The names that hold a hint."""
    end = 0
    for position in positions_of(_HINTS, text):
        if position < end:
            continue
        before = text[max(end, position - _LONGEST_NAME // 2) : position]
        start = position - (len(before) - len(before.rstrip(_NAME_CHARACTERS)))
        if name := _NAME.match(text, start):
            end = name.end()
            yield name


@lru_cache(maxsize=4096)
def _strength(name: str) -> Strength:
    if name.endswith("."):  # The end of a sentence.
        return ""
    words = re.findall(r"[A-Z]++(?![a-z])|[A-Z]?[a-z]++|[A-Z]++", re.sub(r"(?<=[A-Z])(?=[A-Z][a-z])", "_", name))
    spelled = f"_{'_'.join(words).lower()}_"
    if re.search(_NOT_SECRET, spelled):
        return ""
    patterns: dict[Strength, str] = {"password": _PASSWORD, "secret": _SECRET, "maybe": _MAYBE}
    for strength, pattern in patterns.items():
        if found := re.search(pattern, spelled):
            return "" if re.search(_ABOUT, spelled[found.end() - 1 :]) else strength
    return ""


def _value_of(name: re.Match[str], strength: Strength) -> tuple[int, int] | None:
    text = name.string
    if given := re.compile(_ASSIGNED).match(text, name.end()):
        if name[0] == "PASS" and given[0].startswith(":"):  # A test runner's verdict.
            return None
        start, end = _within_field(name, given)
        if "cred" in name[0].lower() and (user := re.match(r"[a-z]{3,20}[:/](?!/)", text[start:end])):
            start += user.end()
        is_secret = _is_secret(name[0], strength, text[start:end], is_deliberate=_is_deliberate(name, given))
    elif given := re.compile(_NEARBY).match(text, name.end()):
        start, end = value_span(given)
        is_secret = _is_secret(name[0], strength, text[start:end], is_deliberate=given[0].startswith(">"))
    elif not name[0].isalpha() and (given := re.compile(_AFTER_SPACE).match(text, name.end())):
        # An option, or a setting as in `config set api_key VALUE`. A plain word is left to the rules for prose.
        start, end = value_span(given)
        is_deliberate = name[0].startswith("-") and (is_quoted(given) or _ends_argument(text, end))
        is_next_argument = bool(re.match(r"-|[A-Z_]++=.", text[start:end]))
        is_secret = not is_next_argument and _is_secret(name[0], strength, text[start:end], is_deliberate)
    else:
        return None
    return (start, end) if is_secret else None


def _within_field(name: re.Match[str], given: re.Match[str]) -> tuple[int, int]:
    """In a query or a connection string, a value ends where the next field starts."""
    start, end = value_span(given)
    next_field = None if is_quoted(given) else re.search(r"[&;,][A-Za-z_ -]{1,30}=|</", name.string[start : end + 30])
    return start, min(end, start + next_field.start()) if next_field else end


def _is_deliberate(name: re.Match[str], given: re.Match[str]) -> bool:
    """Whether even a plain word here is a value, rather than a variable or the next word of a sentence."""
    text = name.string
    start, end = value_span(given)
    is_everyday_word = name[0].lower() in ("pass", "pwd", "pin")
    if is_quoted(given):
        return text[start - 1] != "`" or not (is_everyday_word or text[name.start() - 1 : name.start()] == "`")
    if text[name.end() : start] == "=" and (name[0].isupper() or name[0].startswith("-")):
        return True
    is_last_on_line = text[end : end + 1] in ("", "\n") and not is_everyday_word
    return is_last_on_line and bool(re.fullmatch(r"[a-z-]{6,}|\d++", text[start:end]))


def _ends_argument(text: str, position: int) -> bool:
    return bool(re.compile(r" ++-|[ \\]*+(?:\n|\Z)").match(text, position))


def _is_secret(name: str, strength: Strength, value: str, is_deliberate: bool) -> bool:
    if strength == "maybe":
        return len(value) >= 16 and " " not in value and is_random(value) and not _is_an_id(name, value)
    if " " not in value and is_password_like(value):
        return strength == "password" or len(value) >= 8
    if not is_deliberate or not is_literal(value) or is_code(value) or value.lower() in name.lower():
        return False
    if re.search(r"(?i)(?:^|[ _-])(?:password|token|key|test|mock|is|must)(?:[ _-]|$)", value):
        return False  # A label, a message or a test's stand-in.
    if strength == "password":
        return len(value) >= 4
    return len(value) >= 12 and (name.isupper() or "secret" in name.lower())


def _is_an_id(name: str, value: str) -> bool:
    """A session or a plain key is usually named by a UUID or a date, which opens nothing."""
    return not name.isupper() and bool(re.search(r"[0-9a-f]{8}-[0-9a-f]{4}-|\d{4}-\d\d-\d\d", value))
