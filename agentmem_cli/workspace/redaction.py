"""Secrets and `<private>` text, taken out before anything that we capture is written."""

import re
from typing import NamedTuple

from agentmem_cli.workspace.text import well_formed


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


class _Format(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # the pattern runs only on text that holds one of these, in any case
    pattern: str  # the secret is its first group that matched, else the whole match


_START = r"(?<![A-Za-z0-9_-])"
_KEY = "(?:api|access|private|secret|account|signing|encryption|master|ssh|auth)[_-]?key"
_NAME = f"(?i:passw(?:or)?d|passphrase|secret|token|{_KEY})"
_FORMATS = (
    _Format(
        "private-key",
        ("private key",),
        r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)",
    ),
    _Format("aws-key", ("akia", "asia"), _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _Format("github-token", ("gh", "github_pat_"), _START + r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    _Format("gitlab-token", ("glpat-",), _START + r"glpat-[\w-]{16,}"),
    _Format("slack-token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _Format("slack-webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/([\w/]{20,})"),
    _Format("api-key", ("sk-",), _START + r"sk-(?:(?:ant|proj)-[\w-]{16,}|(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,})"),
    _Format("stripe-key", ("k_live_", "k_test_", "whsec_"), _START + r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}"),
    _Format("google-key", ("aiza",), _START + r"AIza[\w-]{30,}"),
    _Format("package-token", ("npm_", "pypi-", "hf_"), _START + r"(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,})"),
    _Format("jwt", ("eyj",), _START + r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
    _Format("password", ("://",), r"://[^\s:/@]{0,200}+:(?![$<{\[*]|\d{1,5}[?#])([^\s/]{1,300})@"),
    _Format(
        "authorization",
        ("bearer ", "basic "),
        r"(?i:authorization\W{1,4}(?:bearer|basic)) ++([\w.~+/=-]{8,})"
        r"|\b(?i:bearer) ++((?=[^\s\d]{0,60}\d)[\w.~+/=-]{16,})",
    ),
    _Format(
        "password",
        ("passw", "secret", "token", "key"),
        # A value with a digit and a letter: `token = self.token` and `password: str` are code, not secrets.
        _NAME + r"""[\\"'*`]{0,3}[ \t]{0,4}(?::=|=>|[:=]| is)[ \t\\"'*`]{0,8}+"""
        r"""(?=[^\s"'\d]{0,60}\d)(?=[^\s"']{0,60}[A-Za-z])([\w+/!@#%^~-][\w+/=!@#$%^&*~.?-]{7,}+)(?![(\[])""",
    ),
)
_PRIVATE_TAG = re.compile(r"<(/?)private\s{0,10}>", re.I)


def find_secrets(text: str) -> list[Secret]:
    """In order, and none overlapping another."""
    lowered = text.lower()
    found = [
        Secret(kind, *match.span(match.lastindex or 0))
        for kind, hints, pattern in _FORMATS
        if any(hint in lowered for hint in hints)
        for match in re.finditer(pattern, text)
    ]
    secrets: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if secrets and secret.start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(secret.end, secrets[-1].end))
        else:
            secrets.append(secret)
    return secrets


def without_private(text: str) -> str:
    """Tags may nest, and one that is never closed hides the rest, unless it is merely named, in backticks."""
    kept, depth, position = [], 0, 0
    tags = list(_PRIVATE_TAG.finditer(text))
    last_closed = max((tag.start() for tag in tags if tag[1]), default=-1)
    for tag in tags:
        if tag.start() > last_closed and text[max(0, tag.start() - 1) : tag.end() + 1] == f"`{tag[0]}`":
            continue
        if not depth:
            kept.append(text[position : tag.start()])
        depth = max(0, depth - 1) if tag[1] else depth + 1
        position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])


def redact(text: str) -> str:
    text = without_private(well_formed(text))
    pieces, position = [], 0
    for secret in find_secrets(text):
        pieces += [text[position : secret.start], f"[redacted {secret.kind}]"]
        position = secret.end
    return "".join(pieces) + text[position:]
