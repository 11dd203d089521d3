"""Commands that make something: corpus, pool, train, evaluate and deploy."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from chatdemo.cli.options import Commands, add_checkpoints, add_device
from chatdemo.places import SHIPPED


def add_commands(commands: Commands) -> None:
    _add_train(commands.add_parser("train", help="build a checkpoint set (also: python train_all.py)"))
    _add_evaluate(commands.add_parser("evaluate", help="measure a checkpoint set on the test data"))


def _add_data_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        type=Path,
        default=Path("data"),
        help="where corpora are, or are downloaded to (default: data)",
    )


def _add_train(train: ArgumentParser) -> None:
    train.set_defaults(run=_train)
    train.add_argument("--preset", choices=("tiny", "default", "paper"), default="default")
    train.add_argument(
        "--stage", nargs="+", default=[], metavar="NAME", help="run only these stages, even if they are done"
    )
    train.add_argument(
        "--out", type=Path, help="default: checkpoints for the default preset, else WORK_DIR/checkpoints"
    )
    train.add_argument("--work-dir", type=Path, help="for prepared data and progress (default: runs/PRESET)")
    train.add_argument(
        "--studies", action="store_true", help="also train the judge and test the papers' claims"
    )
    _add_data_dir(train)
    add_device(train)


def _train(args: Namespace) -> None:
    from chatdemo.training.command import train
    from chatdemo.training.presets import PRESETS

    train(
        PRESETS[args.preset],
        args.stage,
        args.out,
        args.work_dir,
        args.data_dir,
        args.device,
        studies=args.studies,
    )


def _add_evaluate(evaluate: ArgumentParser) -> None:
    evaluate.set_defaults(run=_evaluate)
    evaluate.add_argument(
        "--out",
        type=Path,
        default=Path("runs"),
        help="folder for the report (default: runs)",
    )
    evaluate.add_argument(
        "--work-dir", type=Path, help="the run that made the set, to add its judge and studies to the report"
    )
    _add_data_dir(evaluate)
    add_checkpoints(evaluate)
    add_device(evaluate)


def _evaluate(args: Namespace) -> None:
    from chatdemo.evaluation.report import evaluate

    evaluate(args.checkpoints or SHIPPED, args.device, args.data_dir, args.work_dir, args.out)
