"""Opening a pull request with the git host's own tool, where there is one."""

import json
import logging
import os
import re
import shutil
import subprocess
from urllib.parse import quote, urlencode

from agentmem_cli.team.clones import Clone
from agentmem_cli.workspace import projects, user
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line

log = logging.getLogger("agentmem")

_TOOLS = {"github": "gh", "gitlab": "glab"}
_UNATTENDED = {"GH_PROMPT_DISABLED": "1", "NO_PROMPT": "1", "GIT_TERMINAL_PROMPT": "0", "NO_COLOR": "1"}


class _ToolError(Exception):
    """The host's tool failed, with this output."""


def host_of(url: str) -> str:
    """`github`, `gitlab`, or "" for a remote that has no pull requests that we know of."""
    name = projects.normal_remote(url).partition("/")[0] if not os.path.isabs(url) else ""
    known = user.settings("team").get("hosts")
    declared = str(known.get(name, "")) if isinstance(known, dict) else ""
    words = re.split(r"[.-]", declared or name)
    return next((host for host in _TOOLS if host in words), "")


def new_request_page(clone: Clone, branch: str) -> str:
    """Where a person opens the request by hand."""
    site = f"https://{projects.normal_remote(clone.url)}"
    return {
        "github": f"{site}/compare/{quote(clone.branch)}...{quote(branch)}?expand=1",
        "gitlab": f"{site}/-/merge_requests/new?merge_request%5Bsource_branch%5D={quote(branch, safe='')}",
    }.get(host_of(clone.url), "")


def open_request(clone: Clone, branch: str, title: str, description: str) -> str:
    """Open the branch's request, or update the one it has. Returns its address, or "" if that failed."""
    host = host_of(clone.url)
    tool = host and shutil.which(_TOOLS[host])
    if not tool:
        return ""
    opener = _open_on_github if host == "github" else _open_on_gitlab
    try:
        output = opener(tool, clone, branch, title, description)
    except _ToolError as error:
        log.warning("%s could not open the request: %s", _TOOLS[host], one_line(redact(str(error)), 300))
        return ""
    address = re.search(r"https?://\S+", output)
    return address[0] if address else f"https://{projects.normal_remote(clone.url)}"


def _open_on_github(gh: str, clone: Clone, branch: str, title: str, description: str) -> str:
    """Through the REST API: `gh pr edit` in older releases asks for a field that GitHub has removed, and fails."""
    hostname, _, repository = projects.normal_remote(clone.url).partition("/")
    api, pulls = [gh, "api", f"--hostname={hostname}"], f"repos/{repository}/pulls"
    query = urlencode({"state": "open", "head": f"{repository.partition('/')[0]}:{branch}"})
    number = _run(clone, [*api, f"{pulls}?{query}", "--jq=.[0].number // empty"]).strip()
    request = {"title": title, "body": description}
    if number.isdecimal():
        call = ["--method=PATCH", f"{pulls}/{number}"]
    else:
        call = ["--method=POST", pulls]
        request |= {"head": branch, "base": clone.branch}
    return _run(clone, [*api, *call, "--input=-", "--jq=.html_url"], json.dumps(request))


def _open_on_gitlab(glab: str, clone: Clone, branch: str, title: str, description: str) -> str:
    common = [f"--repo=https://{projects.normal_remote(clone.url)}", f"--title={title}", f"--description={description}"]
    create = ["create", f"--target-branch={clone.branch}", f"--source-branch={branch}", "--yes"]
    try:
        return _run(clone, [glab, "mr", *create, *common])
    except _ToolError as error:
        if "already exists" not in str(error):
            raise
    return _run(clone, [glab, "mr", "update", branch, *common])


def _run(clone: Clone, command: list[str], text: str = "") -> str:
    try:
        done = subprocess.run(
            command,
            input=text.encode(),
            cwd=clone.folder,
            env=os.environ | _UNATTENDED,
            capture_output=True,
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _ToolError(getattr(error, "strerror", None) or "it did not answer") from error
    if done.returncode:
        raise _ToolError((done.stderr + done.stdout).decode("utf-8", "replace"))
    return done.stdout.decode("utf-8", "replace")
