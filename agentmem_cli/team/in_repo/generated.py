"""The files that are made from the team's folder: the block in AGENTS.md, skills, and path-scoped rules."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from agentmem_cli.errors import AgentmemError
from agentmem_cli.team import validation
from agentmem_cli.team.findings import errors, for_report
from agentmem_cli.team.in_repo import instructions, settings
from agentmem_cli.team.in_repo.instructions import RULE_FORMATS
from agentmem_cli.team.in_repo.repository import CodeRepository
from agentmem_cli.team.trees import Edits, File, Tree, is_markdown, repo_path
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.marked_blocks import TEAM_RULES
from agentmem_cli.workspace.roster import ROSTER
from agentmem_cli.workspace.text import decode_text, one_line, unix_lines

INSTRUCTIONS = "AGENTS.md"
SKILL_FOLDERS = (".agents/skills", ".claude/skills")
_CONFLICT_MARKER = re.compile(r"[<>|]{7} |={7}$")
_SKILL_NOTICE = f"This folder is made from {layout.IN_REPO}/skills: change the skill there.\n".encode()


@dataclass
class Update:
    """What would bring the generated files up to date."""

    edits: Edits = field(default_factory=dict)
    left_alone: list[str] = field(default_factory=list)  # files and folders of someone else's that are in the way


def update(repository: CodeRepository, tree: Tree, revision: str = "") -> Update:
    """Against the work tree, or against a revision such as the one that is about to be committed."""
    result = Update()
    _update_block(result, repository, tree, revision)
    for folder in dict.fromkeys(map(repository.followed, SKILL_FOLDERS)):  # One may be a link to the other.
        _update_skills(result, tree, folder, repository.files([folder], revision))
    chosen = settings.parse(tree.text(ROSTER)).rules_for
    for client, rule_format in RULE_FORMATS.items():
        folder = repository.followed(rule_format.folder)
        texts = instructions.rule_files(tree, rule_format) if client in chosen else {}
        wanted = {f"{folder}/{name}": File(text.encode()) for name, text in texts.items()}
        _update_rule_files(result, wanted, repository.files([folder], revision))
    return result


def update_of_sound(repository: CodeRepository, tree: Tree) -> Update:
    """For writing. A folder with errors is refused: a broken rule would drop out, and a secret would be copied."""
    if problems := errors(for_report(validation.of_files(tree, tree.files))):
        raise AgentmemError(f"nothing was written: {layout.IN_REPO}/{problems[0]}")
    return update(repository, tree)


def dropped_lines(repository: CodeRepository, tree: Tree, edits: Edits) -> list[str]:
    """A warning for each generated file that would lose lines which `tree`, the folder as it is, does not make."""
    warnings = []
    for path, expected in update(repository, tree).edits.items():
        if path not in edits or not (repository.top / path).is_file():
            continue
        known = {line.strip() for file in (expected, edits[path]) for line in _lines(file)}
        dropped = [
            f"  {path}:{number}: {one_line(line, 200)}"
            for number, line in enumerate(_lines(File.at(repository.top / path)), 1)
            if line.strip() and line.strip() not in known and not _CONFLICT_MARKER.match(line)
        ]
        if not dropped:
            continue
        place = f"in {layout.IN_REPO}/"
        if path == repository.followed(INSTRUCTIONS):
            place = f"outside the marked block, or {place} by `agentmem remember` and `agentmem share`"
        head = f"This drops what {layout.IN_REPO}/ does not say from {path}. A line written by hand belongs {place}:"
        warnings.append("\n".join([head, *dropped]))
    return warnings


def _lines(file: File | None) -> list[str]:
    return unix_lines(decode_text(file.data)).split("\n") if file and not file.is_binary else []


def _update_block(result: Update, repository: CodeRepository, tree: Tree, revision: str) -> None:
    path = repository.followed(INSTRUCTIONS)
    file = repository.files([path], revision).get(path, File(b""))
    if not file.is_regular or not is_markdown(path) or path.startswith(f"{layout.IN_REPO}/"):
        raise AgentmemError(f"{INSTRUCTIONS} must be a markdown file, or a link to one, to hold the team's rules")
    data = TEAM_RULES.written_into(file.data, instructions.block(tree), path)
    # A merge may leave two branches' rules in either order, which changes nothing for a reader.
    if _sorted_lines(data, path) != _sorted_lines(file.data, path):
        result.edits[path] = File(data, file.mode)


def _sorted_lines(data: bytes, path: str) -> list[str]:
    return sorted((TEAM_RULES.body_in(data, path) or "").split("\n"))


def _update_skills(result: Update, tree: Tree, folder: str, present: Mapping[str, File]) -> None:
    def name_of(path: str) -> str:
        return path.removeprefix(f"{folder}/").partition("/")[0]

    ours = {name_of(path) for path in present if path == f"{folder}/{name_of(path)}/{layout.TEAM_SKILL_MARKER}"}
    others = set(map(name_of, present)) - ours
    wanted = {}
    for skill in instructions.published(tree):
        if layout.kind_of(skill.path) != "skill":
            continue
        target = f"{folder}/{skill.name}"
        if skill.name in others:
            result.left_alone.append(target)
            continue
        # The marker is written first, so that a folder which was left half written is known to be ours.
        wanted[f"{target}/{layout.TEAM_SKILL_MARKER}"] = File(_SKILL_NOTICE)
        source = posixpath.dirname(repo_path(skill))
        for path, file in tree.files_of(repo_path(skill)).items():
            if file.is_regular and "/." not in path:
                wanted[target + path.removeprefix(source)] = file
        wanted[f"{target}/SKILL.md"] = File(instructions.skill_text(skill).encode())
    written = {path: file for path, file in present.items() if name_of(path) in ours and "/__pycache__/" not in path}
    result.edits |= _differences(written, wanted)


def _update_rule_files(result: Update, wanted: Mapping[str, File], present: Mapping[str, File]) -> None:
    ours = {path: file for path, file in present.items() if TEAM_RULES.begin.encode() in file.data}
    others = present.keys() - ours.keys()
    result.left_alone += sorted(others & wanted.keys())
    result.edits |= _differences(ours, {path: file for path, file in wanted.items() if path not in others})


def _differences(present: Mapping[str, File], wanted: Mapping[str, File]) -> Edits:
    edits: Edits = {path: None for path in present if path not in wanted}
    for path, file in wanted.items():
        if path not in present or with_unix_lines(present[path].data) != with_unix_lines(file.data):
            edits[path] = file
    return edits


def with_unix_lines(data: bytes) -> bytes:
    """Git may have checked a file out with CRLF."""
    return data.replace(b"\r\n", b"\n")
