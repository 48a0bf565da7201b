"""The files that `agentmem connect` leaves behind, for each client, in a project and with --global."""

import shutil
import sysconfig
from pathlib import Path

from scripts.surface.scratch import agentmem, in_project

CLIENTS = ("claude-code", "codex", "gemini", "opencode")
_NOT_SETTINGS = {"agentmem", ".cache", ".local"}  # in the home folder: the workspace, caches and state


def describe():
    described = {}
    with in_project() as project:
        for connection in [f"{client}{scope}" for client in CLIENTS for scope in ("", " --global")]:
            agentmem(f"connect {connection}")
            described[connection] = _settings_files(project)
            agentmem(f"disconnect {connection}")
    return described


def _settings_files(project):
    home = Path.home()
    files = [file for file in home.rglob("*") if file.relative_to(home).parts[0] not in _NOT_SETTINGS]
    files += (home / ".local").glob("*/agentmem/*.json")  # the registry of workspaces and projects
    files += [file for file in project.glob(".*/**/*") if ".git" not in file.parts or file.name == "exclude"]
    described = {file.as_posix(): file.read_text(encoding="utf-8") for file in sorted(files) if file.is_file()}
    for placeholder, place in _places(project).items():
        described = {
            path.replace(place, placeholder): text.replace(place, placeholder) for path, text in described.items()
        }
    return described


def install(recorded_files, project):
    """Write the files as that release would have on this machine. Gives their paths."""
    written = []
    for path, text in recorded_files.items():
        for placeholder, place in _places(project).items():
            path, text = path.replace(placeholder, place), text.replace(placeholder, place)
        file = Path(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        written.append(file)
    return written


def _places(project):
    program = Path(shutil.which("agentmem", path=sysconfig.get_path("scripts")))
    return {"<program>": program.as_posix(), "<project>": project.as_posix(), "<home>": Path.home().as_posix()}
