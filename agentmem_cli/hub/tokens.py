"""Per-user tokens. Only their hashes are kept, and a running server sees each change at once."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

from agentmem_cli.errors import AgentmemError, NotFoundError, UsageError
from agentmem_cli.workspace import user as user_folders
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.files import locked, write_atomic


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    user: str
    created: str
    sha256: str  # a token is 256 random bits, so a slow hash would add nothing


def data_folder(given: Path | None) -> Path:
    """Where tokens and other users' workspaces are kept."""
    folder = (given or user_folders.data_folder() / "server").expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class Tokens:
    def __init__(self, data: Path) -> None:
        self._file = data / "tokens.json"

    def all(self) -> list[Token]:
        """A damaged file is an error: read as empty, it would let everybody in."""
        try:
            return [Token(**entry) for entry in json.loads(self._file.read_bytes())["tokens"]]
        except FileNotFoundError:
            return []
        except (ValueError, TypeError, KeyError):
            raise AgentmemError(f"{self._file} is damaged: delete it, and add the tokens again") from None

    def find(self, secret: str) -> Token | None:
        hashed = _hashed(secret)
        return next((token for token in self.all() if secrets.compare_digest(token.sha256, hashed)), None)

    def add(self, user: str) -> str:
        """Returns the secret. It is not stored, so it cannot be shown again."""
        if not user.strip() or len(user) > 256:
            raise UsageError("give the user's id, in up to 256 characters")
        secret = f"agentmem_{secrets.token_urlsafe(32)}"
        with locked(self._file.with_suffix(".lock")):
            self._save([*self.all(), Token(f"token-{secrets.token_hex(4)}", user, today(), _hashed(secret))])
        return secret

    def revoke(self, name: str) -> list[Token]:
        """One token by its id, or all of a user's."""
        with locked(self._file.with_suffix(".lock")):
            tokens = self.all()
            revoked = [token for token in tokens if name in (token.id, token.user)]
            if not revoked:
                raise NotFoundError(f"no token or user is called {name!r}: `agentmem serve token list` shows them")
            self._save([token for token in tokens if token not in revoked])
        return revoked

    def _save(self, tokens: list[Token]) -> None:
        write_atomic(self._file, json.dumps({"format": 1, "tokens": list(map(asdict, tokens))}, indent=2) + "\n")
        self._file.chmod(0o600)


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()
