"""Build the checkpoints, stage by stage."""

import sys

from chatdemo.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
