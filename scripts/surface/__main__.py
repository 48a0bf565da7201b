"""Record the surface of the agentmem that Python imports: `python -m scripts.surface tests/releases/VERSION`."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import yaml

from scripts.surface import commands, installed, json_output, library, mcp_tools, routes

PARTS = [library, commands, json_output, routes, mcp_tools, installed]


class Dumper(yaml.SafeDumper):
    """Writes a file's text as a block, line for line."""

    def represent_text(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


Dumper.add_representer(str, Dumper.represent_text)


@contextlib.contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        home = Path(folder, "home").resolve()
        home.mkdir()
        variables = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        variables |= {"HOME": str(home), "XDG_CONFIG_HOME": str(home / ".config"), "AGENTMEM_BACKGROUND": "off"}
        with mock.patch.dict(os.environ, variables, clear=True):
            yield


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for part in PARTS:
        with scratch_home():
            text = yaml.dump(part.describe(), Dumper=Dumper, sort_keys=False, width=1000, allow_unicode=True)
        name = part.__name__.rpartition(".")[2]
        (folder / f"{name}.yaml").write_text(f"# {part.__doc__}\n{text}", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
