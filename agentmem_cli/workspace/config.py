"""A workspace's agentmem.yaml. It may have been cloned, so nothing in it names an address, a key or a command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentmem_cli.errors import AgentmemError, BrokenFileError
from agentmem_cli.workspace import layout, yamltext
from agentmem_cli.workspace.user import parse_settings, read_settings

FORMAT = 1
BUDGETS = {"loadout": 1700, "wake": 2500, "recall": 600, "scenario": 800, "profile": 600}  # tokens
DISTILL_MODES = ("auto", "review", "off")
_COMMIT_SYNONYMS = {"true": "always", "yes": "always", "on": "always", "false": "never", "no": "never", "off": "never"}


@dataclass(frozen=True, slots=True)
class Config:
    owner: str
    commit: str  # always, never, or own: only in the repository that agentmem made here
    budgets: dict[str, int]
    distill: str = "auto"


def load(root: Path) -> Config:
    file = root / layout.CONFIG
    if not file.is_file():
        raise AgentmemError(f"{root} is not a workspace: run `agentmem init {root}`")
    return parse(read_settings(file), str(file))


def parse(text: str, path: str) -> Config:
    fields = yamltext.lower_keys(parse_settings(text, path))
    check_format(fields, path)
    owner = fields.get("owner")
    if not isinstance(owner, str | int) or not str(owner).strip():
        raise BrokenFileError(path, 1, "add a line `owner: YOUR-NAME`")
    commit = str(fields.get("commit", "never")).strip().lower()
    commit = _COMMIT_SYNONYMS.get(commit, commit)
    if commit not in ("own", "always", "never"):
        raise BrokenFileError(path, 1, "`commit` must be own, always or never")
    distill = str(fields.get("distill") or "auto").strip().lower()
    if fields.get("distill") is False or distill not in DISTILL_MODES:
        raise BrokenFileError(path, 1, "`distill` must be auto, review or off")
    budgets = BUDGETS | yamltext.lower_keys(fields.get("budgets"))
    for name in BUDGETS:
        if yamltext.whole_number(budgets[name]) is None:
            raise BrokenFileError(path, 1, f"the `{name}` budget must be a whole number of tokens")
    return Config(str(owner).strip().lower(), commit, {name: int(budgets[name]) for name in BUDGETS}, distill)


def check_format(fields: dict[str, Any], path: str) -> None:
    written = str(fields.get("format", FORMAT)).strip()
    if written.removesuffix(".0") != str(FORMAT):
        raise BrokenFileError(path, 1, f"format {written!r} is not one that this agentmem reads: upgrade agentmem")
