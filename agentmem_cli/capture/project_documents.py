"""Finding what a repository already says: its agents' instructions, rules and skills, its README and its docs."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePosixPath

from agentmem_cli import clients
from agentmem_cli.capture import includes
from agentmem_cli.workspace import layout, limits, scan, walking
from agentmem_cli.workspace.git import Git, GitError
from agentmem_cli.workspace.text import well_formed

MOST_DOCUMENTS = 2000
DOCS_FOLDERS = ("docs", "doc")

# Beside those that the clients name themselves.
_OTHER_INSTRUCTIONS = ("AGENTS.override.md", ".clinerules", ".windsurfrules", ".windsurf/rules")
_OTHERS_CODE = {"vendor", "third_party", "testdata", "fixtures"}
_NEVER_LISTED = {"node_modules", layout.IN_REPO}
_SETTINGS_AS_TEXT = re.compile(r"(?i)(?:.*requirements.*|constraints|cmakelists|robots)\.txt")
_BOILERPLATE = re.compile(r"(?i)(?:change-?log|changes|history|news|licen[cs]es?|code[-_]of[-_]conduct|authors)\.\w+")
_OTHER_FORMATS = (".pdf", ".docx", ".html", ".htm")
_COPY_MARKERS = (".agentmem-export", layout.TEAM_SKILL_MARKER)  # in a skill's folder that was made from memory


@dataclass
class Found:
    """Paths are relative to the checkout."""

    files: list[str] = field(default_factory=list)  # instructions come first
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by the reason
    watched: list[str] = field(default_factory=list)  # while none of these changes, nor does the answer


def find(checkout: Path) -> Found:
    left_out = defaultdict(list)
    everything = _listed(checkout)
    listed = [path for path in everything if not _is_others_code(path)]
    instructions = [path for path in listed if is_instruction(path)]
    readable = [checkout / path for path in instructions if (checkout / path).resolve().is_relative_to(checkout)]
    included = includes.follow(readable, checkout)
    for file, reason in included.left_out.items():
        left_out[reason].append(_name(file, checkout))

    files: dict[str, None] = {}
    named = [*instructions, *(_name(file, checkout) for file in included.files)]
    # The top docs folder comes first, so that the limit is not spent on the READMEs of packages.
    documentation = sorted(filter(_is_documentation, listed), key=_is_in_a_package)
    for path in dict.fromkeys([*named, *documentation]):
        target = _name((checkout / path).resolve(), checkout)  # CLAUDE.md is often a link to AGENTS.md
        reason = _why_not(checkout, path, target, is_named=path in named)
        if not reason and len(files) >= MOST_DOCUMENTS:
            reason = f"past the first {MOST_DOCUMENTS:,}"
        if reason:
            left_out[reason].append(path)
        else:
            files[target] = None
    accounted_for = {*files, *named}
    for path in everything:
        if path in accounted_for or not scan.is_markdown(path):
            continue
        if _is_others_code(path):
            left_out["in a folder of others' code or of test data"].append(path)
        elif not _is_documentation(path):
            left_out["markdown that is no README, and is outside docs/"].append(path)
    return Found(list(files), dict(left_out), _watched(checkout, [*named, *left_out[includes.MISSING]]))


def is_instruction(path: str) -> bool:
    """Whether this is a file of some client's rules, at any depth."""
    within = [place for place in _instruction_places() if f"/{place}/" in f"/{path}"]
    if within:
        return path.lower().endswith(includes.TEXT_SUFFIXES)
    return any(f"/{path}".endswith(f"/{place}") for place in _instruction_places())


@cache
def _instruction_places() -> tuple[str, ...]:
    named = [place for client in clients.every() for place in (client.instructions, *client.other_instructions)]
    return tuple(dict.fromkeys([*named, *_OTHER_INSTRUCTIONS]))


@cache
def _skill_folders() -> tuple[str, ...]:
    return tuple(dict.fromkeys(client.skills for client in clients.every()))


def _places() -> tuple[str, ...]:
    return (*_instruction_places(), *_skill_folders(), *DOCS_FOLDERS)


def _listed(checkout: Path) -> list[str]:
    """What git tracks, and new files in the usual places. Looking for new ones everywhere would take too long."""
    git = Git(checkout)
    top = [name for name in os.listdir(checkout) if _is_documentation(name)]
    try:
        listing = git.output("ls-files", "-z", "--cached")
        listing += git.output("--literal-pathspecs", "ls-files", "-z", "-o", "--exclude-standard", *_places(), *top)
    except GitError:
        listing = b""
    endings = (*includes.TEXT_SUFFIXES, *_OTHER_FORMATS, "rules", "readme")
    paths = {path for path in os.fsdecode(listing).split("\0") if path.lower().endswith(endings)}
    paths.update(_instruction_places())  # git ignores CLAUDE.local.md, and its client reads it all the same
    wanted = [path for path in paths if _NEVER_LISTED.isdisjoint(path.split("/")) and os.path.isfile(checkout / path)]
    return sorted(wanted, key=lambda path: (path.count("/"), path))


def _is_others_code(path: str) -> bool:
    """Inside a docs folder, `vendor` is a subject that the project writes about."""
    above_docs = takewhile(lambda folder: folder.lower() not in DOCS_FOLDERS, path.split("/")[:-1])
    return not _OTHERS_CODE.isdisjoint(above_docs)


def _is_documentation(path: str) -> bool:
    file = PurePosixPath(path.lower())
    if file.stem == "readme" and "/" not in path:
        return True
    if file.suffix not in (*includes.TEXT_SUFFIXES, *_OTHER_FORMATS):
        return file.name == "readme"
    if file.stem == "readme" or any(folder in DOCS_FOLDERS for folder in file.parts[:-1]):
        return True
    is_usual_place = "/" not in path or path.startswith(tuple(f"{folder}/" for folder in _skill_folders()))
    return file.suffix not in (".txt", *_OTHER_FORMATS) and (is_usual_place or path == ".github/CONTRIBUTING.md")


def _is_in_a_package(path: str) -> bool:
    return "/" in path and not path.startswith(tuple(f"{place}/" for place in _places()))


def _why_not(checkout: Path, path: str, target: str, is_named: bool) -> str:
    file = checkout / path
    if os.path.isabs(target):
        return includes.OUTSIDE
    if target != path and not target.lower().endswith(includes.TEXT_SUFFIXES):
        return includes.NOT_PROSE
    if target != well_formed(target):
        return "with a name that is not UTF-8"
    if file.suffix.lower() in _OTHER_FORMATS:
        return "in a format for `agentmem wiki add`"
    if _BOILERPLATE.fullmatch(file.name) and not is_named:
        return "a licence, a change log or the like"
    if _SETTINGS_AS_TEXT.fullmatch(file.name) and not is_named:
        return "a tool's settings"
    if file.stat().st_size > limits.FILE_BYTES:
        return f"larger than {limits.FILE_BYTES // limits.MIB} MiB"
    folders = PurePosixPath(path).parents if "skills/" in path else ()
    if any((checkout / folder / marker).exists() for folder in folders for marker in _COPY_MARKERS):
        return "copied from memory"
    return ""


def _name(file: Path, checkout: Path) -> str:
    return file.relative_to(checkout).as_posix() if file.is_relative_to(checkout) else file.as_posix()


def _watched(checkout: Path, instructions: list[str]) -> list[str]:
    """The files that may include others, the folders where a document may appear, and git's list of files."""
    watched = {".", ".gitignore", *instructions, *_places()}
    watched.update(str(PurePosixPath(path).parent) for path in instructions)
    for place in _places():
        watched.update(f"{place}/{folder}" for folder, _ in walking.walk(checkout / place, ignore_files=True))
    index = Git(checkout).attempt("rev-parse", "--git-path", "index")
    return sorted(watched | {index or ".git/index"})
