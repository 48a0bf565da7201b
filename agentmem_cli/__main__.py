"""The `agentmem` command."""

import sys


def main() -> None:
    from agentmem_cli.cli.app import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
