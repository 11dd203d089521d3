"""The command line. Each command imports what it needs only when it runs."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import chatdemo
from chatdemo.errors import ChatdemoError


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("auto", "cuda", "mps", "cpu"), default="auto")


def _add_checkpoints(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--checkpoints", type=Path, help="a checkpoint folder (default: the shipped models)")
    _add_device(parser)


def _add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        type=Path,
        default=Path("data"),
        help="where corpora are, or are downloaded to (default: data)",
    )


def _serve(args: argparse.Namespace) -> None:
    demo = chatdemo.load(args.checkpoints, args.device)
    from chatdemo.ui.server import launch

    launch(demo, args.host, args.port, args.open).block_thread()


def _train(args: argparse.Namespace) -> None:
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


def _evaluate(args: argparse.Namespace) -> None:
    from chatdemo.checkpoint import SHIPPED
    from chatdemo.evaluation.report import evaluate

    evaluate(args.checkpoints or SHIPPED, args.device, args.data_dir, args.work_dir, args.out)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("chatdemo", description="One Chinese message, three dialogue models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="open the page (also: python app.py)")
    serve.set_defaults(run=_serve)
    serve.add_argument("--host", help="default: GRADIO_SERVER_NAME, or 127.0.0.1")
    serve.add_argument(
        "--port", type=int, help="default: GRADIO_SERVER_PORT, or the first free one from 7860"
    )
    serve.add_argument("--open", action="store_true", help="also open the page in your browser")
    _add_checkpoints(serve)

    train = commands.add_parser("train", help="build a checkpoint set (also: python train_all.py)")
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
    _add_device(train)

    evaluate = commands.add_parser("evaluate", help="measure a checkpoint set on the test data")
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
    _add_checkpoints(evaluate)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(arguments)
    try:
        args.run(args)
    except (ChatdemoError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped.")
