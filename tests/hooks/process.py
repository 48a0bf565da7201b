import json
import re
import subprocess
import sys

SLOW_IMPORTS = {"sqlite3", "logging", "dataclasses", "platformdirs", "pathspec", "yaml", "subprocess"}


def in_a_process(client, event):
    """What the real hook prints for an event, and whether it got by without the slow imports."""
    program = [sys.executable, "-X", "importtime", "-m", "agentmem_cli", "hook", client]
    done = subprocess.run(program, input=json.dumps(event), capture_output=True, text=True, check=True)
    return done.stdout, SLOW_IMPORTS.isdisjoint(re.findall(r"\| +(\S+)$", done.stderr, re.M))
