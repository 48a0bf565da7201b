"""Whether the team in this project's repository is recalled, and if not, why and what mends that."""

from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.team.in_repo.repository import CodeRepository, repository_of
from agentmem_cli.team.status import Team
from agentmem_cli.workspace import default_branch, mirrors, projects
from agentmem_cli.workspace.layout import IN_REPO


def team_in_repo(handle: WorkspaceHandle) -> Team | None:
    repository = repository_of(handle)
    ours = [mirror for mirror in handle.current_mirrors().values() if mirror.project == handle.project]
    if ours:
        name, team_id, is_merged = ours[0].name, ours[0].team_id, bool(ours[0].commit)
    elif repository and repository.has_team and not repository.default_commit():
        name, team_id, is_merged = IN_REPO, "", False  # No settings that were merged can be read, so it has no name.
    else:
        return None
    problem, fix = _problem(repository, is_merged)
    return Team(name, team_id, handle.project, mirrors.ROLE, [], "", None, problem, in_repo=True, fix=fix)


def _problem(repository: CodeRepository | None, is_merged: bool) -> tuple[str, str]:
    waiting = f"Nothing is recalled until {IN_REPO}/ is on the default branch"
    if repository is None or not repository.history.resolve("HEAD"):
        return "" if is_merged else f"{waiting}.", ""
    origin = projects.main_remote(repository.git_folder)
    fix = "agentmem sync" if origin else default_branch.command_to_name(repository.git_folder)
    if branch := repository.default_name():
        return ("", "") if is_merged else (f"{waiting}, {branch}. If that is the wrong branch, run `{fix}`.", fix)
    effect = "Nothing new is recalled" if is_merged else "Nothing is recalled"
    cause = f"{origin.name}/HEAD is not set" if origin else "there is no remote to ask"
    return f"{effect}: the default branch is not known, since {cause}. Run `{fix}`.", fix
