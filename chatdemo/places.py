"""Where the shipped models are, and where votes go."""

import os
from pathlib import Path

from platformdirs import user_data_path

PACKAGE = Path(__file__).parent
# A wheel carries the models inside the package. A clone has them beside it.
INSTALLED = (PACKAGE / "checkpoints").is_dir()
SHIPPED = (PACKAGE if INSTALLED else PACKAGE.parent) / "checkpoints"
REPORT = "results.json"  # in a checkpoint folder, for the page to show


def votes_path() -> Path:
    return Path(
        os.environ.get("CHATDEMO_VOTES") or user_data_path("chatdemo", appauthor=False) / "votes.sqlite"
    )
