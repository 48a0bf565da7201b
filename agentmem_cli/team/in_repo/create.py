"""`team create --in-repo`: the team's folder, its block in AGENTS.md, and a check for CI."""

import os
from collections.abc import Sequence

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.team import hosts, scaffold
from agentmem_cli.team.in_repo import generated, writing
from agentmem_cli.team.in_repo.instructions import RULE_FORMATS
from agentmem_cli.team.in_repo.repository import SETTINGS, CodeRepository
from agentmem_cli.team.in_repo.settings import Settings
from agentmem_cli.team.trees import Edits, File
from agentmem_cli.workspace import assets, layout, projects
from agentmem_cli.workspace.roster import ROSTER
from agentmem_cli.workspace.text import line_end_of

ATTRIBUTES = ".gitattributes"
_CI_FILES = {
    "github": (".github/workflows/agentmem.yml", "github-in-repo.yml"),
    "gitlab": (".gitlab/agentmem.yml", "gitlab.yml"),  # The repository's own .gitlab-ci.yml has to include it.
}


def create(repository: CodeRepository, name: str, install_from: str, rules_for: Sequence[str]) -> list[str]:
    """Returns the paths that it wrote. A file that is there already stays as it is."""
    name = layout.checked_name(name.lower(), "team")
    if unknown := set(rules_for) - RULE_FORMATS.keys():
        raise UsageError(f"--rules-for takes {', '.join(RULE_FORMATS)}, and not {min(unknown)!r}")
    if repository.has_team:
        raise AgentmemError(f"this repository has a team already: its settings are in {SETTINGS}")
    merged = repository.default_commit()
    if merged and repository.history.file_at(merged, SETTINGS):
        raise AgentmemError("the default branch has a team already: merge that branch into this one")
    if repository.ignored([SETTINGS]):
        raise AgentmemError(f"git ignores {layout.IN_REPO}/ here, so no teammate would get it: mend .gitignore first")

    team = Settings(assets.new_id("team"), name, list(dict.fromkeys(rules_for)))
    remote = projects.main_remote(repository.git_folder)
    ci_path, ci_template = _CI_FILES[(remote and hosts.host_of(remote.url)) or "github"]
    texts = {
        f"{layout.IN_REPO}/README.md": scaffold.from_template("readme-in-repo.md", name, install_from),
        ci_path: scaffold.from_template(ci_template, name, install_from),
    }
    edits: Edits = {
        path: File(text.encode()) for path, text in texts.items() if not os.path.lexists(repository.top / path)
    }
    tree = repository.tree(name).edited({ROSTER: File(team.as_text().encode())})
    edits |= generated.update_of_sound(repository, tree).edits
    edits[SETTINGS] = tree.files[ROSTER]  # Last, so that the command can be run again if it is killed.
    writing.require_writable(repository, edits)
    edits = _union_merge(repository) | edits
    writing.write(repository, edits)
    return sorted(edits)


def _union_merge(repository: CodeRepository) -> Edits:
    """Have git keep both lines where two branches add a rule at one place, unless the repository says otherwise."""
    path, file = repository.followed(generated.INSTRUCTIONS), repository.top / ATTRIBUTES
    is_unset = repository.git("check-attr", "merge", "--", path).endswith(": unspecified")
    if not is_unset or file.is_symlink() or len(path.split()) > 1:
        return {}
    data = file.read_bytes() if file.exists() else b""
    newline = line_end_of(data.decode("latin-1")).encode()
    if data and not data.endswith(b"\n"):
        data += newline
    return {ATTRIBUTES: File(data + os.fsencode(f"/{path} merge=union") + newline)}
