"""Whether a value could be a secret, judged by its own looks."""

import re

_JUDGED = 160  # characters of a longer value, which are enough to tell
_DEFAULTS = (
    "password|passwd|pass|pwd|pw|secret|token|key|apikey|admin|root|user|guest|postgres|mysql|default|local|dev|test"
)
_TYPES_AND_CONSTANTS = (
    "str|string|text|bytes|bool|boolean|int|number|any|unknown|optional|required|none|null|nil|undefined|empty|"
    "true|false|yes|no|on|off|ok|value|same|unset|hidden|masked|missing|invalid|expired|enabled|disabled|"
    "read|write|include|omit|inherit|prompt|stdin|todo|tbd|foo|bar|baz|bearer|basic"
)
_PLACEHOLDER = rf"""(?ix)
    (?:(?:my|the|a|some|new|old|test|wrong|db|api|auth|access)[-_ ]?)*(?:{_DEFAULTS}|{_TYPES_AND_CONSTANTS})s?\Z
    | \$(?:[{{(]|(?-i:[A-Z_][A-Z0-9_]*+|[a-z_]++|[a-z]++[A-Z][A-Za-z]++|\d)(?![\w!#%^&*])|env:)  # a variable
    | [<\[] | \{{(?:\{{|[\w.]*+\}}) | \#\{{ | %(?:\w++%|\(|[a-z]\Z)  # a gap in a template
    | (?:your|example|dummy|fake|sample|placeholder|insert|replace|change[-_]?(?:me|it|this)\Z)(?:[-_ ]|[a-z]*+\Z)
    | .*?(?:redacted|\[forgotten|x{{4}}|\*{{3}}|•{{3}}|\.{{3}}|…|[-_]here\Z|[-_]your[-_])
    | .*?(?:\]\{{\d|\][*+]|\\[sdw][*+])  # a pattern that searches for secrets
    | [\W_]*+\Z | \d{{4}}-\d\d-\d\d(?:T[\d:.+Z-]++)?\Z
    """
_LOCATION = (
    r"[a-z][a-z0-9+]{1,15}://|arn:|vault:|[~.]{1,2}/|/[a-z_.-]++(?:/|\Z)|[A-Z]:\\"
    r"|[\w.@+-]++(?:/[a-z_.-]++\d{0,3})++/?\Z|[\w.@+/-]*\.[a-z]{1,5}(?::[\d:-]++)?\Z"
)
_CODE = (
    r"[&*!@:]?[A-Za-z_]++\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_]++\d{0,3})*+(?:[(\[{]|<[A-Za-z])"  # a call or a lookup,
    r"(?!.*(?:[A-Za-z]\d|\d[A-Za-z]))"  # unless a jumble follows the bracket
    r"|[&*!@:]?[A-Za-z_]++\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_]++(?:\d++[A-Z_]++)?)++!?\Z"  # an attribute
    r"|(?:[a-z]++_)++[a-z]++\d\Z"  # a numbered variable
    r"|(?:[A-Z]++\d{0,3}_)++[A-Z]++\d{0,3}\Z"  # a constant
)
_TERMS_WITH_DIGITS = (
    r"(?i)(?:sha|md|base|utf|aes|rsa|argon|pbkdf|oauth|ed|hs|rs|es|pkcs|x|ipv|tls|ssl|https?|u?int|float|iso|rfc|wpa|"
    r"fido|auth|k|s|ec|i|v|py|python|node|pg|postgres|cve|ubuntu|h|p|arm|amd)[-_v]?\d[\d.]*+(?:id?|d|s|n|url|sum)?"
    r"|1password|[2m]fa|e2e|\d++(?:[a-z]{1,2}|bits?|chars?)"
)


def is_literal(value: str) -> bool:
    """Not a variable, a blank to fill in, a well-known default, a path or an address."""
    value = value[:_JUDGED]
    return not re.match(_PLACEHOLDER, value) and not re.match(_LOCATION, value)


def is_code(value: str) -> bool:
    """Of a value without quotes: whether it is an expression, such as `self.token` or `read_key()`."""
    return bool(re.match(_CODE, value))


def is_password_like(value: str) -> bool:
    """Letters with digits or symbols among them, unlike a word of a sentence or a name in a program."""
    value = value[:_JUDGED]
    if len(value) < 6 or not re.search("[A-Za-zЀ-ӿ]", value) or not is_literal(value) or is_code(value):
        return False
    if re.search(r"[A-Za-z0-9][!#$%^&*@~]", value):
        return True
    parts = [part for part in re.split(r"[-_/.:=]", value) if re.search(r"\d", part)]
    if re.fullmatch(_TERMS_WITH_DIGITS, value) or all(re.fullmatch(_TERMS_WITH_DIGITS, part) for part in parts):
        return is_random(value)
    return True


def is_random(value: str) -> bool:
    """Long, and changing between digits, capitals and small letters more often than any name does."""
    value = value[:_JUDGED]
    if len(value) < 12 or not is_literal(value) or is_code(value):
        return False
    digit_changes = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", value))
    case_changes = len(re.findall(r"[a-z](?=[A-Z])", value))
    return digit_changes + case_changes >= max(3, len(value) // 10) and not _reads_as_words(value)


def _reads_as_words(value: str) -> bool:
    """Such as `TestIsAncestorOf` or `k8s-prod-cluster-v2`."""
    pieces = re.findall(r"[A-Z]?[a-z]++", re.sub(r"[0-9a-f]{8,}", "", value))
    words = [piece for piece in pieces if len(piece) > 2 and re.search("(?i)[aeiouy]", piece)]
    return sum(map(len, words)) > 0.7 * sum(map(str.isalnum, value)) and len(words) * 4 <= sum(map(len, words))
