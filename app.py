"""Serve the page. This is also the entry point on Hugging Face Spaces."""

import sys

from chatdemo.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
