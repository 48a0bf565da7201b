"""The `agentmem` command."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    # A hook runs at every prompt, and loading the command line's libraries would double what it costs.
    if arguments[:1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from agentmem_cli.hooks.entry import main as hook

        hook(arguments[1:])
    from agentmem_cli.cli.app import run

    sys.exit(run(arguments))


if __name__ == "__main__":
    main()
