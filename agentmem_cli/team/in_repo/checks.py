"""`check` in a code repository that has a team, and `check --fix`."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from agentmem_cli.errors import AgentmemError, BrokenFileError
from agentmem_cli.team import checks, contradictions, merges, validation
from agentmem_cli.team.findings import WARNING, Finding, for_report
from agentmem_cli.team.in_repo import generated, touched, writing
from agentmem_cli.team.in_repo.repository import CodeRepository
from agentmem_cli.team.trees import Tree, repo_path
from agentmem_cli.workspace.layout import IN_REPO

log = logging.getLogger("agentmem")

_NAME = "team"


def of_repository(repository: CodeRepository, base: str | None = None, staged: bool = False) -> list[Finding]:
    """With no `base`, the change is all that differs from the default branch."""
    revision = checks.staged_tree(repository.top) if staged else ""
    here = repository.tree(_NAME, revision)
    if not here.files:  # The team is in the work tree, and none of it is staged yet.
        return []
    in_folder = [*validation.of_files(here, here.files), *validation.of_tree(here)]
    elsewhere = list(_of_generated(repository, here, revision))

    target = checks.base_commit(repository.history, base) if base else repository.default_commit()
    fork = target and repository.history.merge_base(target, "HEAD")
    if base and not fork:
        raise AgentmemError(f"{base} shares no history with HEAD: fetch all of both first")
    before = repository.tree(_NAME, target) if fork else Tree(_NAME)
    after = merges.merge(repository.tree(_NAME, fork), here, before).tree if fork else here
    edited = before.edits_to(after)
    in_folder += checks.guard_changes(before, after)
    in_folder += contradictions.findings(after, [asset for path, asset in after.assets.items() if path in edited])
    if fork and not staged:
        untouched = [asset for asset in after.current if repo_path(asset) not in edited]
        elsewhere += touched.findings(repository, fork, untouched)
    return for_report([*(replace(finding, path=f"{IN_REPO}/{finding.path}") for finding in in_folder), *elsewhere])


def _of_generated(repository: CodeRepository, tree: Tree, revision: str) -> Iterator[Finding]:
    try:
        update = generated.update(repository, tree, revision)
    except BrokenFileError as problem:
        rule = "schema" if problem.path.startswith(f"{IN_REPO}/") else "damaged-marker"
        yield Finding(problem.path, problem.line, rule, problem.reason)
        return
    for path in update.edits.keys() - repository.ignored(update.edits):
        advice = "run `agentmem check --fix`" + (", and `git add` it" if revision else "")
        yield Finding(path, 1, "out-of-date", f"it does not match {IN_REPO}/: {advice}")
    for path in update.left_alone:
        message = "agentmem did not write this, so the team's version is not copied here: remove or rename one of them"
        yield Finding(path, 1, "name-taken", message, WARNING)


def fix(repository: CodeRepository) -> list[str]:
    """Make the generated files match the team's folder, and return the paths that changed."""
    tree = repository.tree(_NAME)
    edits = generated.update_of_sound(repository, tree).edits
    writing.require_writable(repository, edits)
    for warning in generated.dropped_lines(repository, tree, edits):
        log.warning("%s", warning)
    writing.write(repository, edits)
    return sorted(edits)
