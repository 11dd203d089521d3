"""A checkpoint set: the trained networks and what they need, as safetensors and JSON.

`manifest.json` holds the format version, the networks' sizes, and each other file's SHA-256. Those
files carry their hash in their names, so a new set is written beside the old one, and replacing
the manifest switches from one to the other in a single step.
"""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load as load_tensors
from safetensors.torch import save as save_tensors
from torch import nn

from chatdemo.corpus.pool_file import PoolEntry
from chatdemo.errors import CheckpointError
from chatdemo.files import json_bytes, sha256, write_atomically
from chatdemo.models.networks import Architecture, Networks
from chatdemo.places import REPORT
from chatdemo.text.vocabulary import Vocabulary

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
CUSTOM = "custom"  # stands for the preset of a set that was trained on an own corpus
_EXPLANATIONS = ("unit_words", "curves")  # they change no reply, and format version 1 lacks them
_JSON_PARTS = ("vocabulary", "transitions", "pool", *_EXPLANATIONS)
_PARTS = (*Networks._fields, *_JSON_PARTS)
_PART_FILE = re.compile(rf"({'|'.join(_PARTS)})-[0-9a-f]{{8}}\.(safetensors|json)")


@dataclass(frozen=True)
class Checkpoint:
    architecture: Architecture
    networks: Networks
    vocabulary: Vocabulary
    transitions: list[list[int]]  # corpus pairs, by the message's emotion and then the reply's
    pool: list[PoolEntry]
    preset: str
    figures: dict[str, dict[str, float]]  # validation figures, by stage
    unit_words: list[list[str]] = field(default_factory=list)  # what most excites each topic unit
    curves: dict[str, list[list[float]]] = field(default_factory=dict)  # each fit's [step, loss] points
    id: str = ""  # of a set that was read from disk: a hash of everything that decides a reply


def save_checkpoint(checkpoint: Checkpoint, folder: Path) -> None:
    """Replace the set in `folder`, once the new one has been read back whole."""
    check_replaceable(folder)
    contents = {
        part: save_tensors(
            {name: tensor.cpu().half().contiguous() for name, tensor in network.state_dict().items()}
        )
        for part, network in checkpoint.networks._asdict().items()
    }
    contents["vocabulary"] = json_bytes(checkpoint.vocabulary.tokens)
    contents["transitions"] = json_bytes(checkpoint.transitions)
    contents["pool"] = json_bytes(checkpoint.pool)
    contents["unit_words"] = json_bytes(checkpoint.unit_words)
    contents["curves"] = json_bytes(checkpoint.curves)

    hashes = {part: sha256(content) for part, content in contents.items()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "preset": checkpoint.preset,
        "vocabulary_hash": checkpoint.vocabulary.hash,
        "sha256": hashes,
        "architecture": asdict(checkpoint.architecture),
        "figures": checkpoint.figures,
    }
    paths = {part: _path(folder, part, digest) for part, digest in hashes.items()}
    for part, path in paths.items():
        write_atomically(path, contents[part])
    _read(folder, json.loads(json_bytes(manifest)))
    write_atomically(folder / MANIFEST, json_bytes(manifest, indent=2))
    for path in folder.iterdir():
        if _PART_FILE.fullmatch(path.name) and path not in paths.values():
            path.unlink()


def check_replaceable(folder: Path) -> None:
    """Refuse a place where saving would fail, or would overwrite another program's manifest."""
    if folder.exists() and not folder.is_dir():
        raise CheckpointError(f"{folder} is a file. Give --out a folder.")
    try:
        foreign = "vocabulary_hash" not in json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return  # a damaged manifest is just what a rebuild should replace
    if foreign:
        raise CheckpointError(f"{folder / MANIFEST} is not a chatdemo manifest. Choose another --out.")


def load_checkpoint(folder: Path) -> Checkpoint:
    """The set in `folder`, on the CPU, in evaluation mode."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(_content(path, "default"))
        if manifest["format_version"] not in range(1, FORMAT_VERSION + 1):
            raise CheckpointError(
                f"{path} has format version {manifest['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade chatdemo, or rebuild it: {_rebuild_command(folder, 'default')}"
            )
        return _read(folder, manifest)
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path, f"is cut off or malformed ({error!r})", "default") from error


def checkpoint_files(folder: Path) -> list[Path]:
    """The files of a set that `load_checkpoint` has found whole."""
    hashes = json.loads((folder / MANIFEST).read_bytes())["sha256"]
    return [folder / MANIFEST, *(_path(folder, part, hashes[part]) for part in _PARTS if part in hashes)]


def load_report(folder: Path, checkpoint_id: str) -> dict[str, Any]:
    """The evaluation in `folder`, without the text that it quotes. Nothing if it is on other models."""
    try:
        report = json.loads((folder / REPORT).read_bytes())
        figures = {key: report[key] for key in ("format_version", "checkpoints", "tables")}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return figures if figures["checkpoints"] == checkpoint_id else {}


def _read(folder: Path, manifest: dict[str, Any]) -> Checkpoint:
    preset = manifest["preset"]
    answering = [part for part in _PARTS if part not in _EXPLANATIONS]
    parts = answering if manifest["format_version"] == 1 else _PARTS
    paths = {part: _path(folder, part, manifest["sha256"][part]) for part in parts}
    contents = {part: _content(path, preset) for part, path in paths.items()}
    for part, content in contents.items():
        if sha256(content) != manifest["sha256"][part]:
            raise _damaged(paths[part], "is cut off, changed or from another set (wrong SHA-256)", preset)
    vocabulary = Vocabulary(json.loads(contents["vocabulary"]))
    if vocabulary.hash != manifest["vocabulary_hash"]:
        raise _damaged(
            paths["vocabulary"], "is not the vocabulary that the weights were trained with", preset
        )

    architecture = Architecture.from_dict(manifest["architecture"])
    networks = architecture.build(len(vocabulary))
    for part, network in networks._asdict().items():
        _load_weights(network, contents[part], paths[part], preset)
    return Checkpoint(
        architecture,
        networks,
        vocabulary,
        json.loads(contents["transitions"]),
        [PoolEntry(*entry) for entry in json.loads(contents["pool"])],
        preset,
        manifest["figures"],
        **{part: json.loads(contents[part]) for part in _EXPLANATIONS if part in contents},
        id=sha256(json_bytes([manifest["sha256"][part] for part in answering]))[:12],
    )


def _load_weights(network: nn.Module, content: bytes, path: Path, preset: str) -> None:
    weights = load_tensors(content)
    if not all(torch.isfinite(tensor).all() for tensor in weights.values()):
        raise _damaged(path, "holds weights that are not finite", preset)
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise _damaged(path, f"does not fit the sizes in {MANIFEST}", preset) from error
    network.eval().requires_grad_(False)


def _path(folder: Path, part: str, digest: str) -> Path:
    return folder / f"{part}-{digest[:8]}.{'json' if part in _JSON_PARTS else 'safetensors'}"


def _content(path: Path, preset: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise _damaged(path, f"is missing or unreadable ({error.strerror})", preset) from error


def _damaged(path: Path, problem: str, preset: str) -> CheckpointError:
    return CheckpointError(f"{path} {problem}. Rebuild the set with: {_rebuild_command(path.parent, preset)}")


def _rebuild_command(folder: Path, preset: str) -> str:
    if preset == CUSTOM:
        return f'python train_all.py --corpus PATH... --out "{folder}", as it was made'
    return f'python train_all.py --preset {preset} --out "{folder}"'
