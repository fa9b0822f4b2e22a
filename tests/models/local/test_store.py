"""Downloading, converting and keeping a model."""

import errno
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.commands import run_command
from tests.conversation import run_turn
from tests.models.local.tiny_llama import CONFIG
from tests.servers.base import Handler, Reply, Server
from weatherkit.errors import ModelError
from weatherkit.models.local import LocalLlm
from weatherkit.models.local.runtime import store


def list_cached_models():
    return [path for path in store.get_model_directory("a/b").parent.glob("*") if path.is_dir()]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("config.json", None),
        ("config.json", json.dumps(CONFIG | {"model_type": "gpt2"})),
        ("config.json", json.dumps(CONFIG | {"rope_scaling": {"factor": 8}})),
        ("config.json", '{"model_type": "llama"}'),
        ("tokenizer.json", None),
        ("model.safetensors", None),
        ("model.safetensors", "cut off"),
    ],
)
def test_invalid_model_directory_raises_and_leaves_no_files(checkpoint, file, content):
    (checkpoint / file).unlink()
    if content:
        (checkpoint / file).write_text(content)
    turn = run_turn(tools=[])
    assert turn.error == "BAD_MODEL"
    assert "set MODEL" in turn.answer
    assert not list_cached_models()


def test_full_disk_raises_and_a_retry_succeeds(checkpoint, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", raise_disk_full)
        with pytest.raises(ModelError, match=r"No space left.*HF_HOME"):
            store.load_engine(str(checkpoint))
    assert not list_cached_models()
    assert store.load_engine(str(checkpoint))


def test_without_a_wheel_the_message_says_to_set_a_key(checkpoint, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delitem(sys.modules, "weatherkit.models.local.runtime.onnx_model")
    turn = run_turn(tools=[])
    assert turn.error == "NO_ENGINE"
    assert "set a key" in turn.answer


def test_warm_up_loads_only_what_is_cached(checkpoint):
    model = LocalLlm(model=os.environ["MODEL"])
    model.warm_up()
    assert not list_cached_models()
    store.load_engine(model.source)
    store.load_engine.cache_clear()
    model.warm_up()
    assert store.load_engine.cache_info().currsize == 1


class HubHandler(Handler):
    def do_HEAD(self):
        self.close_connection = True  # the body that follows is not for a HEAD request
        self.do_GET()


class Hub(Server):
    """A mirror of the model hub that holds one directory. A plain one gives no reason for a 404."""

    def __init__(self, directory, plain):
        super().__init__()
        self.RequestHandlerClass = HubHandler
        self.directory = directory
        self.reason = {} if plain else {"X-Error-Code": "EntryNotFound"}
        self.env = {"HF_ENDPOINT": self.url}

    def answer(self, request):
        file = self.directory / request.path.rpartition("/")[2]
        headers = {"X-Repo-Commit": "0" * 40, "ETag": file.name, "Connection": "close"}
        if not request.path.startswith("/test/tiny/"):
            return Reply({}, 404, {"X-Error-Code": "RepoNotFound", "Connection": "close"})
        if not file.exists():
            return Reply({}, 404, {"Connection": "close"} | self.reason)
        return Reply(file.read_bytes(), 200, headers)


@pytest.mark.parametrize("plain", [False, True])
def test_sharded_weights_come_from_a_mirror_after_a_notice(checkpoint, serve, plain):
    shard = (checkpoint / "model.safetensors").rename(checkpoint / "model-1-of-1.safetensors")
    index = {"weight_map": {"lm_head.weight": shard.name}}
    (checkpoint / "model.safetensors.index.json").write_text(json.dumps(index))
    serve(Hub(checkpoint, plain))
    script = """
from weatherkit.models.local.runtime import store
store.load_engine("test/tiny")
try:
    store.load_engine("test/absent")
except store.ModelError as error:
    print(error.code, error)
"""
    done = run_command("python", "-c", script)
    assert done.stderr.startswith("First run: fetching test/tiny"), done.stderr
    assert store.get_model_directory("test/tiny").exists()
    assert done.stdout.startswith("DOWNLOAD_FAILED test/absent")
    assert "HF_ENDPOINT" in done.stdout
    assert "HF_HUB_DISABLE_XET=1" in done.stdout
    assert not list(Path(os.environ["HF_HOME"]).rglob("*.safetensors"))


def load(source):
    script = f"from weatherkit.models.local.runtime import store; store.load_engine({source!r})"
    return run_command("python", "-c", script)


def test_weights_in_the_hub_cache_are_used_and_kept(checkpoint, serve):
    hub = serve(Hub(checkpoint, plain=False))
    files = ("config.json", "tokenizer.json", "model.safetensors")
    fetch = f"[hub.hf_hub_download('test/tiny', name) for name in {files}]"
    assert run_command("python", "-c", f"import huggingface_hub as hub; {fetch}").returncode == 0
    hub.requests.clear()
    assert load("test/tiny").returncode == 0
    assert not any("/resolve/" in item.path for item in hub.requests)
    assert [item.is_file() for item in Path(os.environ["HF_HOME"]).glob("hub/*/snapshots/*/*")] == [
        True
    ] * 3


def test_default_model_is_fetched_at_a_pinned_revision(checkpoint, serve):
    hub = serve(Hub(checkpoint, plain=False))
    assert load(store.DEFAULT_SOURCE).returncode != 0  # this hub does not have it
    revision = store.REVISIONS[store.DEFAULT_SOURCE]
    assert f"/{store.DEFAULT_SOURCE}/resolve/{revision}/config.json" in [
        r.path for r in hub.requests
    ]


def test_conversion_replaces_earlier_ones_of_the_same_model_only(checkpoint, monkeypatch):
    same_name = shutil.copytree(checkpoint, checkpoint.parent / "other" / checkpoint.name)
    other = store.load_engine(str(same_name)).model.directory
    store.load_engine(str(checkpoint))
    (other.parent / "tiny-0123456789ab").mkdir()  # from before conversions named their origin
    monkeypatch.setattr(store, "FORMAT", store.FORMAT + 1)
    store.load_engine.cache_clear()
    new = store.load_engine(str(checkpoint)).model.directory
    assert sorted(list_cached_models()) == sorted([other, new])
