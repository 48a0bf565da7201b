"""Record the surface of the agentmem that Python imports: `python -m scripts.surface tests/releases/VERSION`."""

import sys
from pathlib import Path

import yaml

from scripts.surface import commands, library

PARTS = {"library": library, "commands": commands}


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in PARTS.items():
        text = yaml.safe_dump(part.describe(), sort_keys=False, width=1000, allow_unicode=True)
        (folder / f"{name}.yaml").write_text(f"# {part.__doc__}\n{text}", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
