"""Naming assets: by id, by path, or by `kind:`, `tag:`, `task:`, `agent:`, `team:` or `is:pinned`."""

from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset

PREFIXES = ("kind", "tag", "task", "agent", "team", "is")
EVERY_TEAM = "team:*"


def is_group(selector: str) -> bool:
    """Whether the selector describes assets, rather than naming one."""
    prefix, colon, _ = selector.partition(":")
    return bool(colon) and prefix.lower() in PREFIXES


def split_line(reference: str) -> tuple[str, int]:
    """`PATH:LINE`, as a search prints it, in its two parts. The line is 0 if there is none."""
    path, _, line = reference.strip().rpartition(":")
    if path and line.isdecimal() and len(line) < 10:
        return path, int(line)
    return reference, 0


def normal(selector: str) -> str:
    """The spelling that `labels` uses."""
    if not is_group(selector):
        return selector.strip().removeprefix("./")
    prefix, _, value = selector.partition(":")
    return f"{prefix}:{value.strip().lstrip('#')}".lower()


def checked(selector: str) -> str:
    selector = normal(selector)
    if selector.startswith("kind:"):
        checked_kind(selector.removeprefix("kind:"))
    elif not selector or selector.endswith(":"):
        raise UsageError(f"{selector!r} is not a selector: give an id, a path, or one such as tag:webhooks")
    return selector


def checked_kind(kind: str) -> str:
    if kind.lower() not in kinds.NAMES:
        raise UsageError(f"{kind!r} is not a kind: choose from {', '.join(sorted(kinds.NAMES))}")
    return kind.lower()


def labels(asset: Asset) -> set[str]:
    """Every selector that matches this asset."""
    groups = [("kind", asset.kind), ("task", asset.task), ("agent", asset.agent), ("team", asset.team)]
    groups += [("tag", tag) for tag in asset.tags]
    found = {f"{prefix}:{value}".lower() for prefix, value in groups if value}
    found.add(asset.path)
    if asset.pinned:
        found.add("is:pinned")
    if not is_group(asset.id):  # an id comes from the file, so it must not pass for a group that the asset is not in
        found.add(asset.id)
    if asset.team:
        found |= {EVERY_TEAM, f"{asset.team}/{asset.id}"}
    return found
