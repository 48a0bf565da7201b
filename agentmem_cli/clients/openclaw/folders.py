"""Where OpenClaw keeps its files. Its variables move them, and may start with `~`."""

import os
from pathlib import Path


def state() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "default")
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return expanded(os.environ.get("OPENCLAW_STATE_DIR") or f"~/{name}")


def settings_file() -> Path:
    return expanded(os.environ.get("OPENCLAW_CONFIG_PATH") or str(state() / "openclaw.json"))


def expanded(path: str) -> Path:
    if path == "~" or path.startswith(("~/", "~\\")):
        return Path(os.environ.get("OPENCLAW_HOME") or "~").expanduser() / path[2:]
    return Path(path).absolute()
