"""A loadout for a client without hooks: a marked block in its instructions file, and skills where it looks."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from agentmem_cli.capture.notes import BEGIN, END, EXPORTED
from agentmem_cli.errors import AgentmemError, DeniedError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.loadout.render import Loadout, render
from agentmem_cli.workspace import projects, walking
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import write_atomic
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.redaction import find_secrets, refuse_secrets
from agentmem_cli.workspace.text import Encoding, decode_text, line_end_of

MARKER = ".agentmem-export"  # in each skill folder that an export made, and may therefore replace or remove


@dataclass(frozen=True)
class Exported:
    file: str
    tokens: int
    skills: list[str]


def export(view: View, file: Path, skills_folder: Path) -> Exported:
    """`view` is the agent's own. Nothing is written unless all of it may be."""
    loadout = render(view)
    by_id = {asset.id: asset for asset in view.assets(Scope())}
    # Items that did not fit count too, since the text may name them. Only the role may be out of the agent's view.
    shown = list(filter(None, (by_id.get(item.id, view.loadout) for item in loadout.items)))
    skills = {skills_folder / asset.name: asset for asset in shown if asset.kind == "skill"}
    _require_shareable(file, shown)
    for folder, skill in skills.items():
        _require_shareable(folder / "SKILL.md", [skill])
        if folder.is_symlink() or (folder.exists() and not (folder / MARKER).exists()):
            raise AgentmemError(f"{folder} is a skill that agentmem did not put there: rename one of the two")
    _refuse_secrets(view, loadout, shown)
    _write_block(file, loadout)
    for marker in skills_folder.glob(f"*/{MARKER}"):
        if not marker.parent.is_symlink() and marker.read_text(encoding="utf-8") == view.viewer.agent:
            shutil.rmtree(marker.parent)
    for folder, skill in skills.items():
        source = (view.workspace.root / skill.path).parent
        shutil.copytree(source, folder, ignore=_links_and_hidden, dirs_exist_ok=True)
        (folder / MARKER).write_text(view.viewer.agent, encoding="utf-8")
    return Exported(str(file), loadout.tokens, [str(folder) for folder in skills])


def _require_shareable(file: Path, assets: list[Asset]) -> None:
    private = [asset.id for asset in assets if not (asset.team and asset.visibility == "team")]
    file = file.resolve()
    checkout = projects.checkout_of(file.parent)
    if private and checkout and Git(checkout).attempt("check-ignore", "--", str(file)) is None:
        names = ", ".join(private[:3]) + (" and more" if len(private) > 3 else "")
        raise DeniedError(
            f"git would track {file}, and {names} "
            "may not be read by the whole team: export to an ignored file with --to, or share that memory first"
        )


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
    data = file.read_bytes() if file.exists() else b""
    encoding = Encoding.of(data)
    before = encoding.decode(data)
    if before.count(BEGIN) != len(EXPORTED.findall(before)) or before.count(BEGIN) > 1:
        raise AgentmemError(f"{file} must have one {BEGIN} line and one {END} line, or neither: mend it by hand")
    newline = line_end_of(before)
    text = loadout.text.replace("<!-- agentmem:", "&lt;!-- agentmem:")
    block = f"{BEGIN}\n{text}\n{END}".replace("\n", newline)
    if BEGIN in before:
        after = EXPORTED.sub(lambda _: block, before)
    elif before:
        after = before.removesuffix(newline) + 2 * newline + block + newline
    else:
        after = block + newline
    if after != before:
        write_atomic(file.resolve(), encoding.encode(after))


def _links_and_hidden(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(".") or Path(folder, name).is_symlink()]
