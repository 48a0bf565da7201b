"""The commands and paths in a memory's own words, which stand in where it has no `when`."""

import re
from collections.abc import Iterator

from agentmem_cli.triggers import shell
from agentmem_cli.triggers.fields import When, read
from agentmem_cli.triggers.mentions import mentions_in

MOST_INFERRED = 8  # of each sort
LONGEST_TEXT = 20_000


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These are programs wherever they stand, since none is an everyday word.
_PROGRAMS = _set(
    """npm npx pnpm yarn bun bunx deno pip pipx uv uvx conda mvn gradle gradlew dotnet kubectl terraform pulumi gcloud
    psql mysql sqlite3 mongosh redis-cli pytest tox mypy ruff eslint prettier biome tsc jest vitest rspec rubocop gofmt
    golangci-lint alembic prisma rsync cmake bazel docker-compose podman wrangler flyctl apt-get"""
)
# These are everyday words or products too, or run too often for their name alone to say anything.
_NEED_A_VERB = _set("git gh go make cargo docker helm poetry mise brew apt rails rake swift composer")
_VERBS = _set(
    """install add remove uninstall update upgrade ci sync lock run test build lint fmt format check vet clippy
    generate gen publish release deploy migrate apply destroy delete plan push pull commit merge rebase reset checkout
    switch stash clean tag cherry-pick revert restore worktree pr issue create mod get compose exec up down start dev"""
)
_LEADS_TO_A_VERB = _set("run pr issue mod compose workflow repo")
_ONLY_LOOKS = _set("cd ls cat echo grep rg find head tail which export source agentmem")
_GIT_LOOKS = _set("status diff log show")
_INTERPRETERS = _set("python node ruby php sh bash")
# First words of what is in backticks and is code, not a command.
_CODE_WORDS = _set(
    """import from def class func fn function const let var type return if for while new await async use pub package
    interface struct enum with as is not in defer throw raise select static public private case error"""
)
_COMMON_STEMS = _set("index main mod lib __init__ types utils")  # every folder has one

# Steps of everyday work, which rules name in plain words: "run the linter before you commit".
# Alone, "commit" is as often the subject of a fact, so the words around it must show that the agent does it.
_LEAD_IN = r"\b(?:before|after|when(?:ever)?|always|never|don['’]?t|do not)(?: you| we| each| every| any)?"
_SENTENCE_START = r"(?:^|[.;:!] )"
_PULL_REQUEST = r"(?:prs?|pull[ -]requests?)"
_IN_PLAIN_WORDS = {
    "git commit": (
        rf"{_LEAD_IN} commit(?:ting)?",
        rf"{_SENTENCE_START}commit (?:messages?|only|after|each|every)",
    ),
    "git push": (rf"{_LEAD_IN} (?:force[ -])?push(?:ing)?",),
    "git rebase": (rf"{_LEAD_IN} rebas(?:e|ing)",),
    "gh pr create": (
        rf"\b(?:open|opening|create|creating)(?: an?| the)?(?: draft)? {_PULL_REQUEST}",
        rf"\b{_PULL_REQUEST} (?:titles?|descriptions?)",
        rf"{_SENTENCE_START}(?:a |each |every )?{_PULL_REQUEST} (?:are|go|with|must|should|needs?)",
    ),
}

_CODE = re.compile(r"```[^\n]*+\n(.*?)```|`([^`\n]++)`", re.S)
_WORD = re.compile(r"[a-z][a-z0-9:_-]*+")
_SCRIPT = re.compile(r"\./[\w./-]++|[\w./-]+\.(?:sh|bash|ps1)")
_GLOB = re.compile(r"(?<![\w./*-])(?:[\w.*-]++/)*+[\w.*-]++")
_PROSE_WORD = re.compile(r"[\w./:-]++|\S")


def inferred_from(text: str) -> When:
    text = text[:LONGEST_TEXT]
    found = {"commands": [*commands_in(text), *_commands_in_plain_words(text)], "paths": _globs(text)}
    return read({name: list(dict.fromkeys(patterns))[:MOST_INFERRED] for name, patterns in found.items()})[0]


def commands_in(text: str) -> Iterator[str]:
    """A program and its verb, without options: a memory of the right ones is needed where the wrong ones are typed."""
    for block, span in _CODE.findall(text):
        for command in shell.split(re.sub(r"(?m)^\s*+\$ ", "", block or span)):
            if pattern := _pattern_for(command.core, is_code=True):
                yield pattern
    words = [word.rstrip(".:") for word in _PROSE_WORD.findall(_CODE.sub(" ; ", text))]
    for at, word in enumerate(words):
        is_known = word in _PROGRAMS or word in _NEED_A_VERB or _SCRIPT.fullmatch(word)
        if is_known and (pattern := _pattern_for(words[at : at + 3], is_code=False)):
            yield pattern


def _commands_in_plain_words(text: str) -> Iterator[str]:
    prose = _CODE.sub(" ; ", text).lower()
    for command, wordings in _IN_PLAIN_WORDS.items():
        if re.search(rf"(?:{'|'.join(wordings)})(?![\w-])", prose, re.M):
            yield command


def _pattern_for(words: list[str], is_code: bool) -> str:
    if not words:
        return ""
    program, arguments = shell.program_name(words[0]), words[1:]
    if program in _INTERPRETERS:
        return f"{program} *{arguments[0].rpartition('/')[2]}" if arguments and "." in arguments[0] else ""
    if _SCRIPT.fullmatch(words[0]):
        return program if "." not in program or program.endswith((".sh", ".bash", ".ps1", ".py")) else ""
    if program in _ONLY_LOOKS or program in _CODE_WORDS or not _WORD.fullmatch(words[0]) or program.endswith(":"):
        return ""
    verbs = _verbs(arguments, is_code)
    if program == "git" and _GIT_LOOKS.intersection(verbs):
        return ""
    if verbs or program in _PROGRAMS:
        return " ".join([program, *verbs])
    options = [word for word in arguments if re.fullmatch(r"--?[A-Za-z][\w-]*+", word)]
    return f"{program} {options[0]}" if is_code and options else ""


def _verbs(arguments: list[str], is_code: bool) -> list[str]:
    first, second = [*arguments, "", ""][:2]
    is_verb = _WORD.fullmatch(first) if is_code else first in _VERBS
    if not is_verb:
        return []
    if first in _LEADS_TO_A_VERB and _WORD.fullmatch(second) and (is_code or second in _VERBS):
        return [first, second]
    return [first]


def _globs(text: str) -> Iterator[str]:
    for found in _GLOB.findall(text):
        glob = found.rstrip(".")
        # `**bold**` is markdown, and no glob.
        if re.search(r"/\*|(?<!\*)\*[\w-]*+\.\w", glob) and re.search(r"\w", glob):
            yield f"**/{glob}" if "/" in glob and not glob.startswith("**/") else glob
    for path in mentions_in(_GLOB.sub(lambda found: " " if "*" in found[0] else found[0], text)).paths:
        is_script = path.endswith((".sh", ".bash", ".ps1"))  # it is run far more often than it is changed
        is_common = "/" not in path and path.partition(".")[0] in _COMMON_STEMS
        if not is_script and not is_common and not path.startswith(("/", "~", "$", "@")):
            yield f"**/{path}" if "/" in path else path
