"""The files that make a repository a team's: its roster, its code owners, and what a git host needs for review."""

import re
from collections.abc import Mapping

from agentmem_cli.errors import UsageError
from agentmem_cli.team.trees import Edits, File, Tree
from agentmem_cli.workspace import assets, config, roster, templates, yamledit, yamltext
from agentmem_cli.workspace.redaction import find_secrets
from agentmem_cli.workspace.roster import ROSTER, Member, Roster
from agentmem_cli.workspace.text import Encoding

CODEOWNERS = "CODEOWNERS"
_FILES = {
    "github": {".github/pull_request_template.md": "request.md", ".github/workflows/agentmem.yml": "github.yml"},
    "gitlab": {".gitlab/merge_request_templates/Default.md": "request.md", ".gitlab-ci.yml": "gitlab.yml"},
}
_INSTALL_URL = re.compile(r"(?:git\+)?(?:https|ssh|file)://[\w.~:/@+%#=?&-]++")


def first_files(name: str, creator: Member, host: str, install_from: str) -> Edits:
    head = yamltext.dump({"format": config.FORMAT, "id": assets.new_id("team"), "name": name})
    texts = {ROSTER: f"{head}members:  # a role is admin, reviewer or member\n  - {yamltext.inline(_entry(creator))}\n"}
    texts[CODEOWNERS] = _codeowners(Roster("", {creator.id: creator}))
    for path, template in {"README.md": "readme.md", **_FILES[host or "github"]}.items():
        texts[path] = from_template(template, name, install_from)
    return {path: File(text.encode()) for path, text in texts.items()}


def from_template(template: str, name: str, install_from: str) -> str:
    if install_from and (not _INSTALL_URL.fullmatch(install_from) or find_secrets(install_from)):
        raise UsageError("--install-from takes a URL with no secret in it, such as git+https://HOST/agentmem@TAG")
    text = (templates.shipped("templates") / "team" / template).read_text(encoding="utf-8")
    return text.replace("@NAME@", name).replace("@INSTALL_URL@", install_from)


def with_members(tree: Tree, members: Mapping[str, Member | None]) -> Edits:
    """Set members (None removes one). The lines of the others, and their comments, stay as they are."""
    data = tree.files[ROSTER].data
    encoding = Encoding.of(data)
    text = encoding.decode(data)
    written = yamltext.lower_keys(yamltext.load(tree.text(ROSTER), ROSTER)).get("members") or []
    entries = {roster.parse_member(entry).id: entry for entry in written}
    for user, member in members.items():
        if member:
            entries[user] = yamltext.lower_keys(entries.get(user)) | _entry(member)
        else:
            entries.pop(user, None)
    text = yamledit.set_keys(text, {"members": list(entries.values())}, ROSTER)
    edits: Edits = {ROSTER: File(encoding.encode(text))}
    if has_generated_codeowners(tree):
        edits[CODEOWNERS] = File(_codeowners(tree.edited(edits).roster).encode())
    return edits


def has_generated_codeowners(tree: Tree) -> bool:
    """Whether CODEOWNERS is still as agentmem wrote it. Once someone edits it, it is left alone."""
    return tree.text(CODEOWNERS) == _codeowners(tree.roster)


def _entry(member: Member) -> dict[str, object]:
    return {"id": member.id, "role": member.role, "emails": list(member.emails), "handle": member.handle}


def _codeowners(team: Roster) -> str:
    def owners(*roles: str) -> list[str]:
        members = team.with_role(*roles)
        return [f"@{one.handle}" if one.handle else one.emails[0] for one in members if one.handle or one.emails]

    rules = [["*", *owners("admin", "reviewer")]]
    rules += [[f"/{path}", *owners("admin")] for path in (ROSTER, CODEOWNERS, ".github/", ".gitlab-ci.yml")]
    head = f"# Follows {ROSTER} through `agentmem team add` and `team remove`, until someone edits it by hand.\n"
    return head + "".join(" ".join(rule) + "\n" for rule in rules)
