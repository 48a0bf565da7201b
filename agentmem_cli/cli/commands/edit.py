import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from agentmem_cli.cli import context, output
from agentmem_cli.errors import AgentmemError, BrokenFileError, UsageError
from agentmem_cli.memory import Memory
from agentmem_cli.workspace import yamltext
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import decode_text

_LISTS = ("tags", "acl", "sources", "supersedes", "equip")


def command(
    reference: context.Reference,
    text: Annotated[str | None, Option(metavar="TEXT", help="The new body. `-` reads stdin.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="FIELD=VALUE", help="Set a field; no value removes it. Repeatable.")
    ] = None,
    commands: context.Commands = None,
    paths: context.Paths = None,
    guard: context.Guard = None,
    as_json: context.Json = False,
) -> None:
    """Change an asset, in your editor or with options. Only the lines that you change are touched.

    `--command` and `--path` replace the patterns that it has, and an empty one removes them.

    Example: `agentmem edit atom-7f3k2m --set tags=webhooks,payments`
    """
    memory = context.memory()
    if text is None and not settings and not commands and not paths and guard is None:
        asset = _in_editor(memory, reference)
    else:
        text = text and context.text_or_stdin(text)
        fields = dict(map(parse_setting, settings or ()))
        asset = memory.edit(reference, text, fields=fields, commands=_given(commands), paths=_given(paths), guard=guard)
    if as_json:
        output.as_json(asset)
    else:
        output.note(f"{asset.id} is at version {asset.version}.")
    if memory.teams.access(asset.path).copies:
        output.note(f"The team's copy is what is recalled: `agentmem share {asset.id}` proposes this version.")


def parse_setting(setting: str) -> tuple[str, object]:
    name, equals, value = (part.strip() for part in setting.partition("="))
    if not name or not equals:
        raise UsageError(f"write --set FIELD=VALUE, not {setting!r}")
    if name.lower() in _LISTS:
        return name, yamltext.as_list(value.strip("[]")) or None
    try:
        typed = yamltext.load(f"value: {value}", "")["value"]
    except BrokenFileError:
        typed = value
    if isinstance(typed, bool | int) and value.isalnum():  # YAML would also read `1:30` and `1_000` as numbers
        return name, typed
    return name, value or None


def _given(patterns: list[str] | None) -> list[str] | None:
    return list(filter(None, patterns)) if patterns else None


def _in_editor(memory: Memory, reference: str) -> Asset:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not output.is_interactive():
        raise UsageError("there is no terminal for an editor: give --text or --set")
    before = memory.source(reference)
    draft = Path(tempfile.mkdtemp(prefix="agentmem-")) / Path(memory.show(reference).path).name
    draft.write_text(before, encoding="utf-8")
    is_windows = os.name == "nt"
    default_editor = "notepad" if is_windows else "vi"
    words = shlex.split(editor or default_editor, posix=not is_windows)
    try:
        if subprocess.run([*words, str(draft)]).returncode:
            raise AgentmemError("the editor failed, so nothing was changed")
        after = decode_text(draft.read_bytes())
        asset = memory.show(reference) if after == before else memory.replace_source(reference, before, after)
    except AgentmemError as error:
        raise AgentmemError(f"{error}; your text is in {draft}") from error
    draft.unlink()
    draft.parent.rmdir()
    return asset
