"""What belongs to the user rather than to a workspace: folders and trusted settings."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import yamltext
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.text import Encoding, digest


def cache_folder() -> Path:
    return _private(_folder("cache", platformdirs.user_cache_path))


def state_folder() -> Path:
    return _private(_folder("state", platformdirs.user_state_path))


def data_folder() -> Path:
    return _private(_folder("data", platformdirs.user_data_path))


def _folder(name: str, of_platform: Callable[..., Path]) -> Path:
    """`AGENTMEM_HOME` moves them all, on systems that have no XDG variables too."""
    home = os.environ.get("AGENTMEM_HOME")
    return Path(home) / name if home else of_platform("agentmem", appauthor=False)


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def personal_workspace() -> Path:
    return Path.home() / "agentmem"


def config_path() -> Path:
    return _folder("config", platformdirs.user_config_path) / "config.yaml"


def settings(section: str) -> dict[str, Any]:
    """A section of the user's config.yaml, under its variables: `AGENTMEM_LLM_URL` overrides `url` of `llm`.

    Addresses, keys and commands come only from here, never from a workspace, which may have been cloned.
    """
    prefix = f"AGENTMEM_{section.upper()}_"
    variables = {name[len(prefix) :].lower(): value for name, value in os.environ.items() if name.startswith(prefix)}
    return yamltext.lower_keys(_config().get(section)) | variables


def require_section(section: str) -> None:
    """`settings` passes over a section that is a single value, as a no-break space after a colon can make it."""
    value = _config().get(section)
    if value and not isinstance(value, dict):
        raise AgentmemError(f"{config_path()}: `{section}` must hold indented `name: value` lines, with plain spaces")


def _config() -> dict[str, Any]:
    path = config_path()
    return yamltext.lower_keys(yamltext.load(read_settings(path), str(path))) if path.is_file() else {}


def read_settings(file: Path) -> str:
    """As `decode_text`, for the few files that every search and hook reads: each version's encoding is cached."""
    data = file.read_bytes()
    cached = cache_folder() / "encodings" / digest(data.hex())
    known = read_state(cached)
    if known:
        return Encoding(known["codec"], bytes.fromhex(known["bom"])).read(data)
    encoding = Encoding.of(data)
    with suppress(OSError):
        write_state(cached, {"codec": encoding.codec, "bom": encoding.bom.hex()})
    return encoding.read(data)


def parse_settings(text: str, path: str) -> dict[str, Any]:
    """As `yamltext.load`, for the few files that every search and hook reads: each version's fields are cached."""
    cached = cache_folder() / "settings" / digest(text)
    fields = read_state(cached)
    if not fields:
        fields = yamltext.load(text, path)
        with suppress(OSError):
            write_state(cached, fields)
    return fields
