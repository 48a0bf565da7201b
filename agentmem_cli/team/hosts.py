"""Opening a pull request with the git host's own tool, where there is one."""

import logging
import os
import re
import shutil
import subprocess
from urllib.parse import quote

from agentmem_cli.team.clones import Clone
from agentmem_cli.workspace import projects, user
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line

log = logging.getLogger("agentmem")

_TOOLS = {"github": "gh", "gitlab": "glab"}
_UNATTENDED = {"GH_PROMPT_DISABLED": "1", "NO_PROMPT": "1", "GIT_TERMINAL_PROMPT": "0", "NO_COLOR": "1"}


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
    repository = projects.normal_remote(clone.url)
    if host == "github":
        common = [f"--repo={repository}", f"--title={title}", "--body-file=-"]
        create, update = ["pr", "create", f"--base={clone.branch}", f"--head={branch}"], ["pr", "edit", branch]
    else:
        common = [f"--repo=https://{repository}", f"--title={title}", f"--description={description}"]
        create = ["mr", "create", f"--target-branch={clone.branch}", f"--source-branch={branch}", "--yes"]
        update = ["mr", "update", branch]
    worked, output = _run(clone, [tool, *create, *common], description)
    if not worked and "already exists" in output:
        worked, output = _run(clone, [tool, *update, *common], description)
    if not worked:
        log.warning("%s could not open the request: %s", _TOOLS[host], one_line(redact(output), 300))
        return ""
    address = re.search(r"https?://\S+", output)
    return address[0] if address else f"https://{repository}"


def _run(clone: Clone, command: list[str], text: str) -> tuple[bool, str]:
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
        return False, getattr(error, "strerror", None) or "it did not answer"
    return done.returncode == 0, (done.stdout + done.stderr).decode("utf-8", "replace")
