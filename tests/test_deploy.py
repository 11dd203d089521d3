import json
import os
import shutil
import subprocess
import sys
import threading

import pytest
from corpora import opening_hours, write_csv
from hub_mock import Hub
from huggingface_hub import SpaceCard

from chatdemo.checkpoint import load_checkpoint
from chatdemo.cli import main
from chatdemo.deploy.staging import stage
from chatdemo.places import PACKAGE, SHIPPED


@pytest.fixture
def checkpoints(trained, tmp_path):
    """A set among things that must not be published."""
    folder = shutil.copytree(trained / "checkpoints", tmp_path / "set")
    for name in ("votes.sqlite", "train.log", ".env", "token", "notes.json"):
        (folder / name).write_text("SECRET")
    main(["pool", str(write_csv(folder / "mine.csv", opening_hours())), "--out", str(folder / "corpus.pool")])
    report = {"format_version": 1, "checkpoints": load_checkpoint(folder).id, "tables": {}}
    (folder / "results.json").write_text(json.dumps(report | {"unjudged": ["SECRET"]}))
    return folder


@pytest.fixture
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def deploy(hub, checkpoints, tmp_path):
    """In a process of its own, because the client reads its address when it is imported."""

    def run(*arguments, token="hf_test"):
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))
        }
        environment |= {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path / "home"),
            "HF_TOKEN": token,
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        command = [
            sys.executable,
            "-m",
            "chatdemo",
            "deploy",
            "someone/demo",
            "--checkpoints",
            checkpoints,
            *arguments,
        ]
        return subprocess.run(command, env=environment, cwd=PACKAGE.parent, capture_output=True, text=True)

    return run


def test_only_what_a_space_needs_is_staged(checkpoints, tmp_path, capsys):
    main(["deploy", "someone/demo", "--checkpoints", str(checkpoints), "--dry-run", str(tmp_path / "space")])
    files = [path for path in (tmp_path / "space").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {
        "",
        ".py",
        ".css",
        ".js",
        ".toml",
        ".json",
        ".safetensors",
        ".md",
        ".txt",
    }
    assert not any(b"SECRET" in path.read_bytes() or "training" in path.parts for path in files)
    assert tmp_path / "space/checkpoints/results.json" in files
    assert "corpus.pool holds your corpus, and was left out" in capsys.readouterr().out
    named = stage(tmp_path / "named", checkpoints, "cpu-basic", [checkpoints / "corpus.pool"])
    assert tmp_path / "named/checkpoints/corpus.pool" in named
    with pytest.raises(SystemExit, match="not an empty folder"):
        main(["deploy", "someone/demo", "--dry-run", str(checkpoints)])


@pytest.mark.parametrize(
    ("hardware", "python", "torch", "cpu_build"),
    [
        ("cpu-basic", "3.11", "2.13.0", True),
        ("t4-small", "3.11", "2.13.0", False),
        ("zero-a10g", "3.12", "2.11.0", False),
    ],
)
def test_front_matter_and_requirements_suit_the_hardware(tmp_path, hardware, python, torch, cpu_build):
    stage(tmp_path, SHIPPED, hardware)
    card = SpaceCard((tmp_path / "README.md").read_text(encoding="utf-8")).data
    requirements = (tmp_path / "requirements.txt").read_text().splitlines()
    assert (card.sdk, card.app_file, card.python_version) == ("gradio", "app.py", python)
    assert len(card.short_description) <= 60 and f"gradio=={card.sdk_version}" in requirements
    assert f"torch=={torch}" in requirements and requirements[0].endswith("/cpu") == cpu_build
    assert (
        ("@spaces.GPU" in (tmp_path / "app.py").read_text())
        == ("spaces" in requirements)
        == (python == "3.12")
    )


def test_an_upload_and_a_second_that_keeps_the_hardware_and_removes_the_old_pool(
    deploy, hub, checkpoints, tmp_path
):
    first = deploy("--hardware", "zero-a10g", "--private", "--pool-file", checkpoints / "corpus.pool")
    assert f"{hub.url}/spaces/someone/demo" in first.stdout, first.stderr
    assert (hub.space["sdk"], hub.space["hardware"], hub.space["visibility"]) == (
        "gradio",
        "zero-a10g",
        "private",
    )
    assert "checkpoints/corpus.pool" in hub.files and "Bearer hf_test" in hub.tokens

    assert deploy().returncode == 0
    expected = stage(tmp_path / "space", checkpoints, "zero-a10g")
    assert hub.files == {
        path.relative_to(tmp_path / "space").as_posix(): path.read_bytes() for path in expected
    }


@pytest.mark.parametrize(
    ("token", "refusals", "advice"),
    [
        ("", {}, "hf auth login"),
        ("hf_test", {"/create": 402}, "--hardware zero-a10g"),
        ("hf_test", {"/create": 403}, "write access"),
        ("hf_test", {"/preupload/main": 403}, "write access"),
    ],
)
def test_a_refusal_says_what_to_do(deploy, hub, token, refusals, advice):
    hub.refusals = refusals
    result = deploy(token=token)
    assert result.returncode == 1 and advice in result.stderr and "Traceback" not in result.stderr
    assert hub.files == {}


def test_private_does_not_upload_to_a_public_space(deploy, hub):
    hub.space = {"hardware": "cpu-basic"}
    assert "exists and is public" in deploy("--private").stderr and hub.files == {}


@pytest.mark.parametrize("content", ['{"tables": ', "[]", "{}"])
def test_a_damaged_report_is_left_out(checkpoints, tmp_path, content):
    (checkpoints / "results.json").write_text(content)
    assert "results.json" not in {path.name for path in stage(tmp_path / "space", checkpoints, "cpu-basic")}


@pytest.mark.parametrize(
    "space", ["demo", "a/b/c", "me/my--demo", "me/demo.git", "me/", "me/my demo", "me/演示"]
)
def test_a_name_that_the_hub_would_refuse_is_explained(space, tmp_path):
    with pytest.raises(SystemExit, match="USER/SPACE"):
        main(["deploy", space, "--dry-run", str(tmp_path)])
