"""The `agentmem` command."""

import gc
import sys

STAY_UP = {"proxy", "serve", "mcp", "watch"}  # these commands need their garbage collected as usual


def main() -> None:
    arguments = sys.argv[1:]
    if STAY_UP.isdisjoint(arguments):
        gc.set_threshold(100_000)  # at the usual 700, collections during the imports find nothing and take time
    # A hook runs at every prompt, and loading the command line's libraries would double what it costs.
    if arguments[:1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from agentmem_cli.hooks.entry import main as hook

        hook(arguments[1:])
    from agentmem_cli.cli.app import run

    status = run(arguments)
    gc.freeze()  # spares Python a last collection of what is about to go anyway
    sys.exit(status)


if __name__ == "__main__":
    main()
