"""Optional stages that test the papers' claims. Each saves tables of test-set figures for the report."""

from chatdemo.evaluation.intervals import Table
from chatdemo.training.run import Figures, Run


def record(run: Run, tables: dict[str, Table]) -> Figures:
    """The tables go to the report alone: the closing table of a training run is for validation figures."""
    run.write_json("tables", tables)
    return {}
