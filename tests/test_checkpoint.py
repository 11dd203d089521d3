import errno
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import chatdemo
from chatdemo import checkpoint as checkpoints
from chatdemo.checkpoint import MANIFEST, load_checkpoint, save_checkpoint
from chatdemo.errors import CheckpointError, InputError
from chatdemo.places import SHIPPED

PARTS = [
    "topic",
    "aicrs",
    "generator",
    "classifier",
    "content",
    "vocabulary",
    "transitions",
    "pool",
    "unit_words",
    "curves",
    "manifest",
]


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained / "checkpoints", tmp_path / "set")


def edit_manifest(folder, change):
    manifest = json.loads((folder / MANIFEST).read_bytes())
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))


def retrained(folder):
    checkpoint = load_checkpoint(folder)
    for network in checkpoint.networks:
        next(network.parameters()).add_(1)
    return checkpoint


def test_the_shipped_set_is_small_and_holds_no_pickle():
    sizes = {path: path.stat().st_size for path in SHIPPED.iterdir()}
    assert {path.suffix for path in sizes} <= {".safetensors", ".json", ".md"}
    assert max(sizes.values()) <= 15e6 and sum(sizes.values()) <= 40e6
    assert load_checkpoint(SHIPPED).preset == "default"


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("damage", ["missing", "cut off"])
def test_a_damaged_file_is_named_with_the_command_that_rebuilds_it(folder, part, damage):
    (path,) = folder.glob(f"{part}*")
    if damage == "missing":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(CheckpointError, match=re.escape(path.name) + f".*{damage}.*python train_all.py"):
        load_checkpoint(folder)


def test_a_file_from_another_set_is_refused(folder):
    (mine,), (other,) = folder.glob("topic*"), SHIPPED.glob("topic*")
    shutil.copy(other, mine)
    with pytest.raises(CheckpointError, match=f"{mine.name}.*another set"):
        load_checkpoint(folder)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda manifest: manifest.update(format_version=3), "format version 3"),
        (lambda manifest: manifest.update(vocabulary_hash="0"), "vocabulary-.*not the vocabulary"),
        (lambda manifest: manifest["architecture"]["aicrs"].update(hidden=8), "aicrs-.*does not fit"),
        (lambda manifest: manifest.pop("sha256"), "manifest.json.*malformed"),
    ],
)
def test_a_manifest_that_does_not_fit_is_explained(folder, change, error):
    edit_manifest(folder, change)
    with pytest.raises(CheckpointError, match=error):
        load_checkpoint(folder)


def test_a_set_of_format_version_1_opens_whole_and_can_be_saved_again(tmp_path):
    old = Path(__file__).with_name("data") / "checkpoint-v1"
    save_checkpoint(load_checkpoint(old), tmp_path)
    demos = [chatdemo.load(folder, "cpu") for folder in (old, tmp_path)]
    for demo in demos:
        assert demo.topic.log_prob("你好", "你好呀") == pytest.approx(-14.5422, abs=1e-3)
        assert demo.aicrs.score(["你好"], ["你好呀"]) == pytest.approx([14.8431], abs=1e-3)
        assert demo.aicrs.reply("今天好累").text == "早点休息"
        assert demo.checkpoint.figures == {"topic": {"word entropy": 1.5}}
    assert demos[0].checkpoint.id == demos[1].checkpoint.id


def test_saving_replaces_the_old_set_and_nothing_else(folder):
    (folder / "notes.json").write_text("mine")
    new = retrained(folder)
    save_checkpoint(new, folder)
    assert len(list(folder.iterdir())) == len(PARTS) + 1
    assert (folder / "notes.json").read_text() == "mine"
    torch.testing.assert_close(
        load_checkpoint(folder).networks.topic.state_dict(),
        new.networks.topic.state_dict(),
        atol=2e-3,
        rtol=0,
    )


@pytest.mark.parametrize("writes", range(len(PARTS)))
def test_a_full_disk_at_any_point_leaves_the_old_set(folder, monkeypatch, writes):
    old, real_write, allowed = load_checkpoint(folder), checkpoints.write_atomically, iter(range(writes))

    def write(path, content):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        real_write(path, content)

    monkeypatch.setattr(checkpoints, "write_atomically", write)
    with pytest.raises(OSError, match="No space"):
        save_checkpoint(retrained(folder), folder)
    for kept, network in zip(load_checkpoint(folder).networks, old.networks, strict=True):
        torch.testing.assert_close(kept.state_dict(), network.state_dict(), atol=0, rtol=0)


def test_parts_that_do_not_fit_never_replace_a_set(folder):
    before = (folder / MANIFEST).read_bytes()
    with pytest.raises(CheckpointError, match="does not fit"):
        save_checkpoint(
            replace(load_checkpoint(folder), vocabulary=load_checkpoint(SHIPPED).vocabulary), folder
        )
    assert (folder / MANIFEST).read_bytes() == before
    assert load_checkpoint(folder).preset == "tiny"


def test_another_programs_manifest_is_not_overwritten(folder, tmp_path):
    (tmp_path / MANIFEST).write_text('{"name": "web app"}')
    with pytest.raises(CheckpointError, match="not a chatdemo manifest"):
        save_checkpoint(load_checkpoint(folder), tmp_path)


def test_an_absent_device_is_refused(folder):
    with pytest.raises(InputError, match="'tpu' is not available"):
        chatdemo.load(folder, "tpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_weights_saved_on_a_gpu_load_on_a_cpu(folder):
    checkpoint = load_checkpoint(folder)
    expected = chatdemo.load(folder, "cpu").topic.log_prob("你好", "你好呀")
    for network in checkpoint.networks:
        network.cuda()
    save_checkpoint(checkpoint, folder)
    assert chatdemo.load(folder, "cpu").topic.log_prob("你好", "你好呀") == expected
    assert chatdemo.load(folder, "cuda").topic.log_prob("你好", "你好呀") == pytest.approx(expected, abs=1e-2)
