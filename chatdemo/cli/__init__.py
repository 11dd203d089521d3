"""The command line. Each command imports what it needs only when it runs."""

import argparse
import sys
from collections.abc import Sequence

from chatdemo.cli import building, using
from chatdemo.errors import ChatdemoError


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("chatdemo", description="One Chinese message, three dialogue models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    using.add_commands(commands)
    building.add_commands(commands)
    args = parser.parse_args(arguments)
    try:
        args.run(args)
    except (ChatdemoError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped.")
