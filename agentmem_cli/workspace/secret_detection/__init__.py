"""Finding secrets in text. Each module knows one way in which a secret shows; `values` judges what they find.

The patterns are strings, which `re` compiles on first use: a hook would otherwise pay for them all as it starts.
"""

import re

from agentmem_cli.workspace.secret_detection import assignments, commands, prose, tokens
from agentmem_cli.workspace.secret_detection.rules import Secret

__all__ = ["Secret", "find_secrets", "merged"]

_VOUCHED_FOR = re.compile(r"[^\n]{0,200}?not a secret", re.I)


def find_secrets(text: str, *, strict: bool = False) -> list[Secret]:
    """In order, and none overlapping another.

    `strict` is for text that leaves the machine. It also takes any long random string, unless the words "not a secret"
    follow it on its line.
    """
    found = [*tokens.find(text), *commands.find(text), *assignments.find(text), *prose.find(text)]
    if strict:
        found += [secret for secret in tokens.find_unlabelled(text) if not _VOUCHED_FOR.match(text, secret.end)]
    return merged(found)


def merged(found: list[Secret]) -> list[Secret]:
    """Sorted, with those that overlap joined. Of two that start together, the earlier in the list gives the kind."""
    secrets: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if secrets and secret.start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(secret.end, secrets[-1].end))
        else:
            secrets.append(secret)
    return secrets
