"""`agentmem doctor`: what could keep memory from an agent, each with its fix."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from agentmem_cli import clients
from agentmem_cli.backup import state as backup_state
from agentmem_cli.clients.protocol import Client
from agentmem_cli.clients.settings import MCP_SERVER
from agentmem_cli.connections import connect, hook_failures
from agentmem_cli.distill import recheck
from agentmem_cli.distill.llm import allowance, choice
from agentmem_cli.errors import AgentmemError
from agentmem_cli.index import semantic
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.refresh import build
from agentmem_cli.index.view import View
from agentmem_cli.team.in_repo.status import team_in_repo
from agentmem_cli.workspace import registry, roster, user
from agentmem_cli.workspace.text import decode_text

# By extra: a module that it brings, and what is missing without it.
EXTRAS = {
    "mcp": ("mcp", "memory tools for agents"),
    "semantic": ("onnxruntime", "search by meaning"),
    "fast": ("tantivy", "the faster keyword engine"),
    "llm": ("openai", "distilling through a model's API"),
    "code": ("tree_sitter", "code graphs"),
    "documents": ("pdfminer", "PDF, Word and reStructuredText in the wiki"),
    "proxy": ("mitmproxy", "the proxy"),
    "hub": ("starlette", "the Hub and its HTTP API"),
}
OUTDATED = "its hooks are from an earlier release, so guards and triggers do not work in it"
ERROR_DAYS, MOST_ERRORS = 7, 5
BACKUP_DAYS = 7


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "error"]
    message: str
    fix: str = ""


def of_workspace(handle: WorkspaceHandle) -> Iterator[Finding]:
    root = handle.workspace.root
    if not os.access(root, os.W_OK):
        yield Finding("workspace", "error", f"{root} cannot be written", "give yourself write access to it")
    elif not registry.is_registered(root):
        yield Finding("workspace", "warning", f"{root} is not registered, so hooks ignore it", f"agentmem init {root}")
    else:
        yield Finding("workspace", "ok", str(root))
    for obstacle in handle.workspace.commit_obstacles():
        yield Finding("commits", "error", f"changes are saved but not committed, because {obstacle}")
    yield from _of_backup(handle)
    team = team_in_repo(handle)
    if team and team.problem:
        yield Finding(f"team {team.name}", "warning", team.problem, team.fix)
    try:
        build(handle.index, None, False, None)
        counts, problems = handle.read(View.counts), handle.read(View.problems) + roster.read_all(root)[1]
    except (AgentmemError, OSError, sqlite3.Error) as error:
        yield Finding("index", "error", str(error), "agentmem index --rebuild")
        return
    model = semantic.model_name(handle.workspace) or "keywords only"
    yield Finding("index", "ok", f"{handle.index.engine_name}, {model}; files: {sum(counts.values()):,}")
    yield from (Finding("file", "error", problem, "mend that line by hand") for problem in problems)
    if not handle.agent and (unchecked := handle.read(recheck.unchecked)):
        message = f"an earlier release distilled {len(unchecked):,} atoms and procedures that nobody has checked"
        yield Finding("distilling", "warning", message, "agentmem distill --recheck")
    yield from _of_model(handle)


def _of_backup(handle: WorkspaceHandle) -> Iterator[Finding]:
    backup = backup_state.status(handle.workspace)
    if backup is None:
        return
    problems = backup.problems
    if not problems and (backup.age_seconds is None or backup.age_seconds > BACKUP_DAYS * 86400):
        problems = [backup.summary]
    yield from (Finding("backup", "warning", problem, "agentmem backup") for problem in problems)
    if not problems:
        yield Finding("backup", "ok", backup.summary)


def _of_model(handle: WorkspaceHandle) -> Iterator[Finding]:
    try:
        kept = choice.kept(handle.actor())
    except AgentmemError as error:
        yield Finding("distilling", "error", str(error), "agentmem distill --with off")
        return
    if kept and not kept.program():
        yield Finding("distilling", "warning", kept.not_installed, "install it, or run `agentmem distill --with off`")
    elif failure := allowance.last_failure():
        yield Finding("distilling", "warning", failure.reason, "once it is mended, run `agentmem distill`")
    elif kept:
        yield Finding("distilling", "ok", f"with {kept.client.title}; {allowance.spent_today():,} tokens today")
    elif choice.chosen_by():
        message = f"a client distills for {choice.chosen_by()}, but here you are {handle.user}"
        yield Finding("distilling", "warning", message, "agentmem connect CLIENT --distill-with CLIENT")


def of_machine(cwd: Path) -> Iterator[Finding]:
    """These need no workspace."""
    if not shutil.which("git"):
        yield Finding("git", "error", "git is not on PATH, so nothing is committed", "install git")
    try:
        user.settings("hooks")
    except AgentmemError as error:
        yield Finding("settings", "error", str(error), "mend that line by hand")
    folder = connect.project_folder(cwd)
    connections = [finding for client in clients.every() for finding in _of_client(client, folder)]
    yield from connections or [Finding("clients", "warning", "none is connected here", "agentmem connect CLIENT")]
    for name in ("AGENTMEM_HOOKS", "AGENTMEM_BACKGROUND"):
        if os.environ.get(name, "").lower() == "off":
            yield Finding("environment", "warning", f"{name} is off", f"unset {name}")
    missing = {extra: use for extra, (module, use) in EXTRAS.items() if not find_spec(module)}
    yield Finding("extras", "ok", ", ".join(extra for extra in EXTRAS if extra not in missing) or "none")
    for extra, use in missing.items():
        yield Finding("extras", "warning", f"without `{extra}`: {use}", f"reinstall agentmem with [{extra}] or [all]")
    for line in hook_failures.recent(ERROR_DAYS, MOST_ERRORS):
        fix = "agentmem index" if "gave up after" in line else f"once it is mended, delete {hook_failures.log_path()}"
        yield Finding("hook error", "warning", line, fix)


def outdated_connections(cwd: Path) -> dict[str, str]:
    """By client, the command that brings its hooks up to date."""
    scopes = (connect.project_folder(cwd), None)
    return {
        client.name: _connect_again(client, scope)
        for client in clients.every()
        for scope in scopes
        if connect.hook_of(client, scope) and _is_outdated(client, scope)
    }


def _is_outdated(client: Client, scope: Path | None) -> bool:
    file = client.settings_files(scope)[0]
    return file.is_outdated(decode_text(file.path.read_bytes()))


def _connect_again(client: Client, scope: Path | None) -> str:
    arguments = connect.hook_arguments(connect.hook_of(client, scope))
    return " ".join(["agentmem connect", *arguments, *([] if scope else ["--global"])])


def _of_client(client: Client, folder: Path) -> Iterator[Finding]:
    scopes = [scope for scope in (folder, None) if connect.hook_of(client, scope)]
    if len(scopes) > 1 and folder != Path.home().resolve():
        message = "connected both here and for every project, so each hook runs twice"
        yield Finding(client.name, "warning", message, f"agentmem connect {client.name} --global")
    try:
        if scopes:
            yield _of_connection(client, client.own_workspace() or folder, scopes[-1])
    except AgentmemError as error:
        yield Finding(client.name, "error", str(error), "mend it by hand")


def _of_connection(client: Client, folder: Path, scope: Path | None) -> Finding:
    hook, files = connect.hook_of(client, scope), client.settings_files(scope)
    again = _connect_again(client, scope)
    if not shutil.which(hook[0]):
        return Finding(client.name, "error", f"its hooks run {hook[0]}, which is gone", again)
    if not registry.find_workspace(folder, registered_only=True):
        message = f"{folder} is not registered, so its hooks do nothing here"
        return Finding(client.name, "error" if scope else "warning", message, f"agentmem connect {client.name}")
    for file in files:
        text = decode_text(file.path.read_bytes()) if file.path.is_file() else ""
        try:
            if not file.has_entries(text) and (file.holds != MCP_SERVER or find_spec("mcp")):
                return Finding(client.name, "warning", f"{file.path} lacks {file.holds}", again)
        except ValueError as error:
            return Finding(client.name, "error", f"{file.path}: {error}", "mend it by hand")
    if _is_outdated(client, scope):
        return Finding(client.name, "warning", OUTDATED, again)
    problem = client.connection_problem(files[0].path)
    if problem:
        return Finding(client.name, "warning", *problem)
    return Finding(client.name, "ok", f"connected in {files[0].path}")
