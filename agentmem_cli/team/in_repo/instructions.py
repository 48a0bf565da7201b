"""A team's memory as plain instructions, for a reader that has no agentmem: no ids, and none of its commands."""

import posixpath
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agentmem_cli.index.triggers import stated_when
from agentmem_cli.team import links
from agentmem_cli.team.trees import Tree, repo_path
from agentmem_cli.triggers.fields import guard_in
from agentmem_cli.triggers.paths import alternatives
from agentmem_cli.workspace import frontmatter, yamltext
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.layout import IN_REPO
from agentmem_cli.workspace.marked_blocks import TEAM_RULES

HEADING = f"## Team rules\n\nFollow these in this repository. To change one, edit its file in `{IN_REPO}/`.\n"
# Not `allowed-tools`, `hooks` or `model`: nothing in the team's folder may name a command or a model for a client.
_SKILL_FIELDS = ("name", "description", "license", "compatibility")
_WORDING = {
    "deny": ("Do not run {}.", "Do not edit {}."),
    "ask": ("Ask before you run {}.", "Ask before you edit {}."),
    "": ("Applies when you run {}.", "Applies to {}."),
}


class RuleFormat(NamedTuple):
    folder: str
    suffix: str
    frontmatter: Callable[[list[str]], str]  # from the globs


RULE_FORMATS = {
    "claude-code": RuleFormat(".claude/rules/agentmem", ".md", lambda globs: yamltext.dump({"paths": globs})),
    # Cursor does not read this as YAML, and would take quotes for part of a glob.
    "cursor": RuleFormat(
        ".cursor/rules/agentmem", ".mdc", lambda globs: f"globs: {','.join(globs)}\nalwaysApply: false\n"
    ),
    "copilot": RuleFormat(
        ".github/instructions/agentmem", ".instructions.md", lambda globs: yamltext.dump({"applyTo": ",".join(globs)})
    ),
}


def block(tree: Tree) -> str:
    """One flat list, in the order of the ids. They are random, so two branches seldom add a line at the same place."""
    bullets = []
    for asset in sorted(published(tree), key=lambda asset: asset.id):
        if asset.kind == "atom":
            bullets.append(_rule(asset, tree, ""))
        elif asset.kind == "procedure" or (asset.pinned and asset.kind != "skill"):
            bullets.append(f"- {asset.summary.rstrip('.')}: see `{IN_REPO}/{repo_path(asset)}`.")
    return "\n".join([HEADING, *bullets])


def published(tree: Tree) -> list[Asset]:
    return [asset for asset in tree.current if asset.visibility == "team" and asset.text.strip()]


def rule_files(tree: Tree, rule_format: RuleFormat) -> dict[str, str]:
    """A file for each rule that names paths, by its name in the format's folder. Apart, they merge cleanly."""
    files = {}
    for asset in published(tree):
        patterns = [line for pattern in stated_when(asset).paths for line in alternatives(pattern)]
        globs = [glob for pattern in patterns for glob in _globs(pattern)]
        if asset.kind == "atom" and globs:
            body = TEAM_RULES.around(_rule(asset, tree, rule_format.folder))
            files[asset.name + rule_format.suffix] = f"---\n{rule_format.frontmatter(globs)}---\n{body}\n"
    return files


def skill_text(skill: Asset) -> str:
    fields = {name: skill.fields[name] for name in _SKILL_FIELDS if name in skill.fields}
    return frontmatter.compose(fields, skill.text)


def _rule(atom: Asset, tree: Tree, folder: str) -> str:
    """An expiry is spelt out, and not acted on, so that the same files give the same text on any day."""
    remarks = []
    for wording, patterns in zip(_WORDING[guard_in(atom.fields)], stated_when(atom), strict=True):
        if patterns:
            remarks.append(wording.format(_listed(patterns)))
    if atom.expires:
        remarks.append(f"Holds until {atom.expires}.")
    lines = _with_plain_links(atom, tree, folder).strip().split("\n")
    text = "\n".join([lines[0], *(f"  {line}".rstrip() for line in lines[1:])])
    if not remarks:
        return f"- {text}"
    separator = "\n  " if len(lines) > 1 else " "  # The last line may close a code block.
    return f"- {text}{separator}({' '.join(remarks)})"


def _listed(patterns: Sequence[str]) -> str:
    included = " or ".join(f"`{pattern}`" for pattern in patterns if not pattern.startswith("!"))
    excepted = " and ".join(f"`{pattern[1:]}`" for pattern in patterns if pattern.startswith("!"))
    return f"{included}, except {excepted}" if excepted else included


def _with_plain_links(atom: Asset, tree: Tree, folder: str) -> str:
    """The text, with links that work from a file in `folder`."""
    text = atom.text
    for link in reversed(list(links.links_in(text, f"{IN_REPO}/{repo_path(atom)}"))):
        if link.page:
            named = tree.named(link.page)
            plain = f'"{named.summary}"' if named and link.label == link.page else link.label
        else:
            plain = f"[{link.label}](<{posixpath.relpath(f'/{link.path}', f'/{folder}')}>)"
        text = text[: link.start] + plain + text[link.end :]
    return text


def _globs(pattern: str) -> list[str]:
    """A .gitignore pattern as the clients' globs, which start at the top and match only files."""
    if pattern.startswith("!"):  # They have no negation, and the rule's text names the exception.
        return []
    glob = pattern.strip("/").replace(",", "?")  # A comma would end the glob.
    if "/" not in pattern.rstrip("/") and glob != "**":
        glob = f"**/{glob}"
    if pattern.endswith("/"):
        return [f"{glob}/**"]
    may_be_folder = not glob.endswith("*") and not posixpath.splitext(glob)[1]
    return [glob, f"{glob}/**"] if may_be_folder else [glob]
