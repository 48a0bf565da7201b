"""`connect` and `disconnect`. Every edit is worked out before any file is written, so a refusal changes nothing."""

import difflib
import re
import shutil
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from agentmem_cli import clients
from agentmem_cli.clients.protocol import Client
from agentmem_cli.clients.settings import Commands, SettingsFile
from agentmem_cli.connections import worktrees
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.workspace import projects, registry, user
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.files import read_state, write_atomic, write_state
from agentmem_cli.workspace.git import Git, literal
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import Encoding, decode_text, digest, line_end_of, unix_lines

_EXCLUDED_BY_US = "# agentmem connect"
# Those that `connect` may make inside a client's own.
_INNER_FOLDERS = ("hooks", "plugins", "extensions", "agentmem")


@dataclass
class Connection:
    client: str
    folder: str  # "" for the user's own settings
    workspace: str = ""
    diffs: dict[str, str] = field(default_factory=dict)  # by the path of each file that changes
    next_steps: list[str] = field(default_factory=list)


def project_folder(folder: Path) -> Path:
    return projects.checkout_of(folder.resolve()) or folder.resolve()


def hook_of(client: Client, folder: Path | None) -> list[str]:
    """The hook command in a project's settings, or without one in the user's; none if it is not connected."""
    if folder and not client.has_project_settings:
        return []
    file = client.settings_files(folder)[0]
    with suppress(OSError, ValueError):
        return file.hook_command(decode_text(file.path.read_bytes()))
    return []


def hook_arguments(command: list[str]) -> list[str]:
    """The client's name and the options in a hook's command."""
    return command[command.index("hook") + 1 :]


def connect(actor: Actor, client: Client, cwd: Path, is_global: bool, dry_run: bool) -> Connection:
    folder, root = client.own_workspace() or project_folder(cwd), actor.workspace.root
    if folder == Path.home().resolve() and not is_global:
        raise UsageError("this is your home folder: run this in a project, or add --global")
    is_for_all = is_global or not client.has_project_settings
    commands = _commands(actor, client, is_for_all)
    connection = Connection(client.name, "" if is_for_all else str(folder), str(root))
    global_hook = hook_of(client, None)
    if is_for_all or not global_hook:
        _apply(connection, client, None if is_for_all else folder, commands, dry_run)
        if not is_for_all and not _identity_options(actor):  # a named agent may be meant for this worktree alone
            _connect_worktrees(connection, client, folder, commands, dry_run)
    elif hook_arguments(global_hook)[1:] != _identity_options(actor):
        raise AgentmemError(
            f"{client.title} is connected for every project as another agent, and both would answer each prompt: "
            f"run `agentmem disconnect {client.name} --global` first, or start it with AGENTMEM_AGENT set"
        )
    if is_global and hook_of(client, folder) and folder != Path.home().resolve():
        _disconnect_project(connection, client, folder, dry_run)  # or each hook would run twice here
    if not dry_run:
        is_project = folder != root if client.own_workspace() else not is_global or projects.checkout_of(folder)
        registry.register(root, registry.project_key(folder) if is_project else "")
    connection.next_steps.append(client.next_step)
    if is_for_all and not client.own_workspace():
        connection.next_steps.append(
            f"Hooks work only in registered projects: in each, run `agentmem connect {client.name}`."
        )
    if not commands.mcp:
        connection.next_steps.append("For the memory tools, reinstall agentmem with [mcp] or [all], and connect again.")
    return connection


def disconnect(client: Client, cwd: Path, is_global: bool, dry_run: bool) -> Connection:
    folder = project_folder(cwd)
    is_global = is_global or not client.has_project_settings
    connection = Connection(client.name, "" if is_global else str(folder))
    if is_global:
        _apply(connection, client, None, Commands(), dry_run)
        return connection
    _disconnect_project(connection, client, folder, dry_run)
    others = [other.title for other in clients.every() if other != client and hook_of(other, folder)]
    if hook_of(client, None):
        if others:
            step = f"Its hooks in your own settings go on working here until you also disconnect {', '.join(others)}."
        else:
            step = "This project is no longer registered. With --global, the hooks leave your own settings too."
            if not dry_run:
                registry.unregister(registry.project_key(folder))
        connection.next_steps.append(step)
    return connection


def _connect_worktrees(connection: Connection, client: Client, folder: Path, commands: Commands, dry_run: bool) -> None:
    """The project's other worktrees, and through a git hook those that are yet to be made."""
    checkouts = worktrees.listed(folder)
    for other in checkouts[:1] if client.follows_worktrees else checkouts:
        if other != folder and other.is_dir() and _options_of(client, other) in (None, []):
            try:
                _apply(connection, client, other, commands, dry_run)
            except AgentmemError as error:
                connection.next_steps.append(f"The worktree {other} is not connected: {error}")
    if client.follows_worktrees or not checkouts:
        return
    if worktrees.is_hook_ours(folder):
        again = [*_program(), "connect", client.name, "--workspace", connection.workspace, "--no-history"]
        _set_git_hook(connection, client, folder, again, dry_run)
    else:
        connection.next_steps.append(
            f"This repository has git hooks of its own, so run `agentmem connect {client.name}` in each new worktree, "
            "or once with --global."
        )


def _disconnect_project(connection: Connection, client: Client, folder: Path, dry_run: bool) -> None:
    """Here, and in the worktrees that were connected along with it."""
    is_named_agent = bool(_options_of(client, folder))
    _apply(connection, client, folder, Commands(), dry_run)
    checkouts = worktrees.listed(folder)
    if is_named_agent or not checkouts:
        return
    for other in checkouts:
        if other != folder and _options_of(client, other) == []:
            _apply(connection, client, other, Commands(), dry_run)
    _set_git_hook(connection, client, folder, None, dry_run)


def _options_of(client: Client, folder: Path) -> list[str] | None:
    """Whom the hooks in this folder act for, or None if it has none."""
    hook = hook_of(client, folder)
    return hook_arguments(hook)[1:] if hook else None


def _set_git_hook(
    connection: Connection, client: Client, folder: Path, command: list[str] | None, dry_run: bool
) -> None:
    file, before = worktrees.hook_file(folder), worktrees.hook_text(folder)
    after = worktrees.with_command(before, client.name, command)
    if after == before:
        return
    connection.diffs[str(file)] = _diff(file, before, after)
    if dry_run:
        return
    if after:
        write_atomic(file, after)
        file.chmod(0o755)
    else:
        file.unlink()


def _commands(actor: Actor, client: Client, is_global: bool) -> Commands:
    hook = [*_program(), "hook", client.name, *_identity_options(actor)]
    mcp = [*_program(), "mcp", *_identity_options(actor)]
    own_workspace = client.own_workspace()
    if own_workspace not in (None, actor.workspace.root):  # or it would be used, once it has had `init`
        hook += ["--workspace", str(actor.workspace.root)]
    if own_workspace or not is_global:
        # Some clients start a server without the variables by which it would find the project's workspace.
        mcp += ["--workspace", str(actor.workspace.root)]
    return Commands(hook, mcp if find_spec("mcp") else None)


def _identity_options(actor: Actor) -> list[str]:
    options = ["--agent", actor.viewer.named_agent] if actor.viewer.named_agent else []
    if actor.viewer.user != actor.workspace.owner:
        options += ["--user", actor.viewer.user]
    return options


def _program() -> list[str]:
    """By its full path: a client that was started from a desktop has another PATH."""
    script = shutil.which("agentmem", path=sysconfig.get_path("scripts"))
    return [Path(script).as_posix()] if script else [Path(sys.executable).as_posix(), "-P", "-m", "agentmem_cli"]


def _apply(connection: Connection, client: Client, folder: Path | None, commands: Commands, dry_run: bool) -> None:
    files, planned = client.settings_files(folder), {}
    for settings in files:
        file = settings.path
        data = file.read_bytes() if file.exists() else None
        before = Encoding.of(data or b"").decode(data or b"")
        try:
            after = _edited(settings, before, commands, _backup(file, folder))
        except ValueError as error:
            raise AgentmemError(f"{file} was left as it is ({error}): mend it, and try again") from None
        if after != (before if data is not None else None):
            if folder and commands.hook:
                _require_own(file, folder, client)
            planned[file] = (data, after)
            connection.diffs[str(file)] = _diff(file, before, after or "")
    if dry_run:
        return
    for file, (data, after) in planned.items():
        _save(file, data, after, _backup(file, folder), is_connecting=bool(commands.hook))
    if folder and projects.checkout_of(folder):
        inside = [file.path.relative_to(folder).as_posix() for file in files if file.path.is_relative_to(folder)]
        # All worktrees share the one ignore file.
        is_wanted = bool(commands.hook) or any(hook_of(client, other) for other in worktrees.listed(folder))
        _exclude(folder, inside, is_wanted)


def _edited(file: SettingsFile, before: str, commands: Commands, backup: Path) -> str | None:
    """The file's next text, or None for no file. One that only we have changed goes back to its very bytes."""
    text = file.edit(unix_lines(before), commands)
    if text == unix_lines(before):
        return before if file.path.exists() else None
    original = read_state(backup)
    if not commands.hook and original.get("written") == digest(before):
        kept: str | None = original["text"]
        if file.edit(unix_lines(kept or ""), commands) == unix_lines(kept or ""):
            return kept
    return text.replace("\n", line_end_of(before)) or None


def _save(file: Path, data: bytes | None, after: str | None, backup: Path, is_connecting: bool) -> None:
    encoding = Encoding.of(data or b"")
    before = None if data is None else encoding.decode(data)
    if not is_connecting:
        backup.unlink(missing_ok=True)
    else:
        earlier = read_state(backup)
        original = earlier["text"] if earlier.get("written") == digest(before or "") else before
        write_state(backup, {"text": original, "written": digest(after or "")})
    if after is not None:
        write_atomic(file.resolve(), encoding.encode(after))  # through a link, as dotfiles often are
        return
    file.unlink()
    if file.suffix == ".py":
        shutil.rmtree(file.parent / "__pycache__", ignore_errors=True)
    with suppress(OSError):  # each goes only if it is empty
        for folder in file.parents:
            folder.rmdir()
            if folder.name not in _INNER_FOLDERS:
                break


def _backup(file: Path, folder: Path | None) -> Path:
    """A file that several connections share has a backup for each, or restoring one would undo the others too."""
    is_shared = folder is not None and not file.is_relative_to(folder)
    key = digest(str(file), str(folder)) if is_shared else digest(str(file))
    return user.state_folder() / "connections" / f"{key}.json"


def _require_own(file: Path, folder: Path, client: Client) -> None:
    if not file.is_relative_to(folder):
        return
    if not file.resolve().is_relative_to(folder):
        raise AgentmemError(f"{file} is a link that leads out of the project: remove it, or add --global")
    if projects.checkout_of(folder) and Git(folder).attempt("ls-files", "--", literal(str(file.resolve()))):
        raise AgentmemError(
            f"git tracks {file}, so teammates would get these hooks too: use `agentmem connect {client.name} --global`"
        )


def _exclude(folder: Path, paths: list[str], is_wanted: bool) -> None:
    """In the clone's own ignore file, which is never committed."""
    file = projects.git_folder(folder) / "info" / "exclude"
    text = before = file.read_bytes().decode("utf-8", "surrogateescape") if file.exists() else ""
    for path in paths:
        entry = f"{_EXCLUDED_BY_US}\n/{path}\n"
        if not is_wanted:
            text = text.replace(entry, "")
        elif entry not in text and Git(folder).attempt("check-ignore", "--", path) is None:
            text = re.sub(r"(?<=[^\n])\Z", "\n", text) + entry
    if text != before:
        write_atomic(file, text.encode("utf-8", "surrogateescape"))


def _diff(file: Path, before: str, after: str) -> str:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), str(file), str(file), lineterm="", n=1)
    return redact("\n".join(lines))
