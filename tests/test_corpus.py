import json
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from chatdemo.corpus import readers
from chatdemo.corpus.cleaning import Cleaner, pair_keys
from chatdemo.corpus.sources import Source, fetch, public_sources
from chatdemo.corpus.splits import build_corpus, fingerprint
from chatdemo.errors import TrainingError
from chatdemo.files import sha256

SAMPLES = {
    "json_lines": '["早 啊", "早 上 好", "吃 了 吗"]\n\n',
    "json_lists": '[["早 啊", "早上 好", "吃 了 吗"]]',
    "tab_separated": "早 啊\t早 上 好\t吃 了 吗\n",
    "blank_line_separated": "早啊\n早上好\n吃了吗\n\n\n",
    "rewriter": "早啊\t\t早上好\t\t吃了吗\t\t早饭吃了吗\n",
    "daily_dialog": "早啊。 __eou__ 早上好。__eou__吃了吗__eou__\t1\t2 1 2\t0 0 0\n",
    "c3": '[[["男：早啊", "女：早上好", "男：吃了吗"], [], "1-1"]]',
}


@pytest.mark.parametrize("reader", SAMPLES)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_readers(tmp_path, reader, encoding, newline):
    path = tmp_path / "sample"
    path.write_text(SAMPLES[reader], encoding=encoding, newline=newline)
    assert list(Cleaner().clean(readers.DIALOGUE_READERS[reader](path))) == [("早啊", "早上好", "吃了吗")]


def test_restoration_has_six_turns(tmp_path):
    path = tmp_path / "sample"
    path.write_text("一\t二\t三\t四\t五\t六\t1\t改写\n", encoding="utf-8")
    assert list(readers.restoration(path)) == [tuple("一二三四五六")]


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ("看 h t t p : / / t . c n / x", "link"),
        ("去www.example.com看", "link"),
        ("@小明 快来", "name"),
        ("打我电话138 0013 8000", "contact number"),
        ("加我qq：123456", "contact number"),
        ("好开心{face:12}", "markup"),
        ("好开心[哈哈]", "markup"),
        ("尼玛又下雨", "obscenity"),
        ("尼~玛又下雨", "obscenity"),
        ("这是违禁词啊", "obscenity"),
        ("我不想活了", "self-harm"),
        ("666", "no Chinese"),
    ],
)
def test_a_bad_turn_cuts_the_dialogue(turn, cause):
    cleaner = Cleaner(["违禁词"])
    assert list(cleaner.clean([("你好", "你好呀", turn, "再见", "明天见")])) == [
        ("你好", "你好呀"),
        ("再见", "明天见"),
    ]
    assert cleaner.dropped == {cause: 1}


def test_single_characters_and_harmless_words_of_a_blocklist_are_ignored():
    assert Cleaner(["性", "自拍"]).fault("性格好的人爱自拍") is None


def test_duplicates_go_and_replies_are_capped():
    dialogues = [("你好", "好呀"), ("你好！", "好呀"), *((message, "我也是") for message in "饿困累冷")]
    assert list(Cleaner().deduplicate(dialogues, reply_cap=2)) == [
        ("你好", "好呀"),
        ("饿", "我也是"),
        ("困", "我也是"),
    ]


def write_source(folder, file, use, reader, content):
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).write_bytes(content.encode())
    return Source(file, "unused", sha256(content.encode()), use, reader, "")


def test_no_evaluated_pair_is_left_in_any_training_source(tmp_path):
    dialogues = [[f"{a}{b}问", f"{a}{b}答", f"{a}{b}再问"] for a in "春夏秋冬" for b in "东南西北中"]
    copies = (
        "\n".join(f"开场\t{first}！\t{second}2" for first, second, _ in dialogues)
        + "\n考题\t答案\n别的\t话题"
    )
    sources = [
        write_source(tmp_path, "lccc/a", "chat", "json_lists", json.dumps(dialogues)),
        write_source(tmp_path, "lccc/b", "chat", "json_lists", json.dumps(dialogues[:10])),
        write_source(tmp_path, "other/a", "chat", "tab_separated", copies),
        write_source(tmp_path, "douban/a", "ranking", "labelled_candidates", "1\t考 题\t答 案"),
    ]
    held_out = {fingerprint(*turns): ("valid", "test")[i % 2] for i, turns in enumerate(dialogues[5:15])}
    corpus = build_corpus(sources, tmp_path, held_out)
    train, valid, test = (pair_keys(corpus.dialogues[split]) for split in ("train", "valid", "test"))
    assert len(corpus.dialogues["valid"]) == len(corpus.dialogues["test"]) == 5
    assert not (train & valid or train & test or valid & test)
    assert ("考题", "答案") not in train
    assert ("别的", "话题") in train


def test_a_labelled_sentence_is_in_one_split_only(tmp_path):
    content = json.dumps([["好 开心", 5], ["好 难过 [ 泪 ]", 2], ["好 开心 ！", 5]])
    source = write_source(tmp_path, "emotion/a", "emotion", "labelled_sentences", content)
    corpus = build_corpus([source], tmp_path, {fingerprint("好开心"): "test"})
    assert corpus.sentences == {"train": [("好难过泪", 2)], "valid": [], "test": [("好开心", 5)]}


def test_every_public_source_is_complete():
    for source in public_sources():
        assert source.url.startswith("https://") and len(source.sha256) == 64 and source.terms
        assert callable(getattr(readers, source.reader))


@pytest.fixture
def served(tmp_path):
    """A source on a loopback server."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/chat.txt").write_bytes(b"content")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield Source(
            "a/chat.txt",
            f"http://127.0.0.1:{server.server_port}/chat.txt",
            sha256(b"content"),
            "chat",
            "",
            "",
        )
        server.shutdown()


def test_a_missing_file_is_downloaded_once(served, tmp_path):
    assert fetch(served, tmp_path / "data").read_bytes() == b"content"
    (tmp_path / "site/chat.txt").unlink()
    assert fetch(served, tmp_path / "data").read_bytes() == b"content"


@pytest.mark.parametrize("fault", ["checksum", "address"])
def test_a_failed_download_names_the_file_and_leaves_nothing(served, tmp_path, fault):
    source = (
        replace(served, sha256="0" * 64) if fault == "checksum" else replace(served, url=served.url + "x")
    )
    with pytest.raises(TrainingError, match=r"Could not download a/chat\.txt"):
        fetch(source, tmp_path / "data")
    assert not list((tmp_path / "data/a").iterdir())


def test_a_different_local_file_is_refused_and_kept(served, tmp_path):
    path = tmp_path / served.file
    path.parent.mkdir()
    path.write_bytes(b"mine")
    with pytest.raises(TrainingError, match="wrong SHA-256"):
        fetch(served, tmp_path)
    assert path.read_bytes() == b"mine"
