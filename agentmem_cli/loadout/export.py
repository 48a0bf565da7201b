"""A loadout for a client without hooks: a marked block in its instructions file, and skills where it looks."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agentmem_cli.errors import AgentmemError, DeniedError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.loadout.render import Loadout, render
from agentmem_cli.loadout.team_part import TeamPart, is_for_whole_team
from agentmem_cli.workspace import layout, marked_blocks, projects, walking
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import write_atomic
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.redaction import find_secrets, refuse_secrets
from agentmem_cli.workspace.text import decode_text

MARKER = ".agentmem-export"  # in each skill folder that an export made, and may therefore replace or remove


@dataclass(frozen=True)
class Exported:
    file: str
    tokens: int
    skills: list[str]
    left_out: Sequence[str] = ()  # the ids of what a whole team may not read, and git would have tracked


def export(view: View, file: Path, skills_folder: Path) -> Exported:
    """`view` is the agent's own. Where git would track it, only the team's part is written."""
    loadout = render(view)
    shown = _assets_in(loadout, view)
    left_out = []
    if _would_be_tracked(file):
        left_out = [asset.id for asset in shown if not is_for_whole_team(asset.audience)]
        view = TeamPart(view)
        loadout = render(view)
        shown = _assets_in(loadout, view)
        if left_out and not shown:
            raise DeniedError(
                f"git would track {file}, and no part of this loadout may be read by a whole team:"
                " export to an ignored file with --to, or share that memory first"
            )
    skills = {}
    for skill in (asset for asset in shown if asset.kind == "skill"):
        folder = skills_folder / skill.name
        if not is_for_whole_team(skill.audience) and _would_be_tracked(folder / "SKILL.md"):
            left_out.append(skill.id)
        elif not (skill.team and (folder / layout.TEAM_SKILL_MARKER).exists()):  # `share` has put it there already.
            skills[folder] = skill
    for folder in skills:
        if folder.is_symlink() or (folder.exists() and not (folder / MARKER).exists()):
            raise AgentmemError(f"{folder} is a skill that agentmem did not put there: rename one of the two")
    _refuse_secrets(view, loadout, shown)
    _write_block(file, loadout)
    _install_skills(view, skills_folder, skills)
    return Exported(str(file), loadout.tokens, [str(folder) for folder in skills], left_out)


def _assets_in(loadout: Loadout, view: View) -> list[Asset]:
    """Items that did not fit count too, since the text may name them. Only the role may be out of the agent's view."""
    by_id = {asset.id: asset for asset in view.assets(Scope())}
    return list(filter(None, (by_id.get(item.id, view.loadout) for item in loadout.items)))


def _would_be_tracked(file: Path) -> bool:
    file = file.resolve()
    checkout = projects.checkout_of(file.parent)
    return checkout is not None and Git(checkout).attempt("check-ignore", "--", str(file)) is None


def _refuse_secrets(view: View, loadout: Loadout, shown: list[Asset]) -> None:
    """Files that a person wrote were never redacted. One that holds a secret which the loadout shows is named."""
    for secret in find_secrets(loadout.text, strict=True):
        for asset in shown:
            if loadout.text[secret.start : secret.end] in asset.text:
                refuse_secrets(asset.text, asset.path)
    refuse_secrets(loadout.text, "the loadout")
    for skill in (asset for asset in shown if asset.kind == "skill"):
        folder = (view.workspace.root / skill.path).parent
        for name in walking.list_files(folder):
            text = decode_text((folder / name).read_bytes())
            if not Path(name).name.startswith(".") and "\0" not in text:
                refuse_secrets(text, f"{folder.name}/{name}")


def _write_block(file: Path, loadout: Loadout) -> None:
    before = file.read_bytes() if file.exists() else b""
    after = marked_blocks.LOADOUT.written_into(before, loadout.text, str(file))
    if after != before:
        write_atomic(file.resolve(), after)


def _install_skills(view: View, skills_folder: Path, skills: dict[Path, Asset]) -> None:
    for marker in skills_folder.glob(f"*/{MARKER}"):
        if not marker.parent.is_symlink() and marker.read_text(encoding="utf-8") == view.viewer.agent:
            shutil.rmtree(marker.parent)
    for folder, skill in skills.items():
        source = (view.workspace.root / skill.path).parent
        shutil.copytree(source, folder, ignore=_links_and_hidden, dirs_exist_ok=True)
        (folder / MARKER).write_text(view.viewer.agent, encoding="utf-8")


def _links_and_hidden(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(".") or Path(folder, name).is_symlink()]
