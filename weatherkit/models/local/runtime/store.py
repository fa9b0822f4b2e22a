"""The model on disk: downloaded and converted once, then loaded from the user's cache."""

import errno
import glob
import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weatherkit.errors import ModelError
from weatherkit.language import Text
from weatherkit.models.local.runtime import worker

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

DEFAULT_SOURCE = "HuggingFaceTB/SmolLM3-3B"
REVISIONS = {DEFAULT_SOURCE: "fcdab600285a1a9288ed2b08a38e2499bb9cca79"}  # the one that was scored
FORMAT = 3  # raise it when `convert_checkpoint` changes what it writes
DIGEST_LENGTH = 12  # of the digest in a converted model's name
ORIGIN_FILE = "origin.txt"  # in a converted model: the Hub id or directory that it came from
DISK_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)

FIRST_RUN = Text(
    "First run: fetching {source} ({size}) into {cache}. "
    "To use a hosted model instead, set a key such as GOOGLE_API_KEY in .env.",
    "首次运行：正在下载 {source}（{size}）到 {cache}。"
    "如想改用在线模型，请在 .env 中设置密钥，例如 DASHSCOPE_API_KEY。",
)
DEFAULT_SIZE = Text(
    "6.2 GB; it needs 10 GB of disk at first, and keeps under 4",
    "6.2 GB；起初需要 10 GB 磁盘空间，之后不到 4 GB",
)
OTHER_SIZE = Text("2 GB per billion parameters", "每十亿参数 2 GB")
NO_ENGINE = Text(
    "The embedded model cannot run on this system ({reason}): "
    "set a key such as GOOGLE_API_KEY in .env.",
    "内置模型无法在本系统上运行（{reason}）：请在 .env 中设置密钥，例如 DASHSCOPE_API_KEY。",
)
DOWNLOAD_FAILED = Text(
    "{source} could not be downloaded: check the network and MODEL, set HF_ENDPOINT to a mirror "
    "along with HF_HUB_DISABLE_XET=1, or set a key such as GOOGLE_API_KEY in .env.",
    "无法下载 {source}：请检查网络和 MODEL，或把 HF_ENDPOINT 设为镜像站"
    "并设置 HF_HUB_DISABLE_XET=1，或在 .env 中设置密钥，例如 DASHSCOPE_API_KEY。",
)
CANNOT_STORE = Text(
    "The embedded model cannot be stored in {cache} ({reason}): "
    "make room there, or set HF_HOME to another directory.",
    "无法把内置模型存入 {cache}（{reason}）：请腾出空间，或把 HF_HOME 设为其他目录。",
)
UNSUPPORTED = Text(
    "{source} cannot be used ({reason}): set MODEL to local, or to local/ and the Hub id or "
    "directory of a Llama or SmolLM3 model with config.json, tokenizer.json and safetensors "
    "weights.",
    "无法使用 {source}（{reason}）：请把 MODEL 设为 local，或 local/ 加 Hub 模型名或目录，"
    "且须是带 config.json、tokenizer.json 和 safetensors 权重的 Llama 或 SmolLM3 模型。",
)
CANNOT_LOAD = Text(
    "The embedded model cannot be loaded: free 4 GB of memory, "
    "or delete {directory} to rebuild it.",
    "无法加载内置模型：请腾出 4 GB 内存，或删除 {directory} 以重新生成。",
)


@lru_cache(maxsize=1)
def load_engine(source: str) -> "Engine":
    """Return the engine for a Hub id or a directory, converting it first if needed.

    Raises ModelError if it cannot be downloaded, stored or loaded.
    """
    directory = get_model_directory(source)
    try:
        with worker.guard_native_call():
            from weatherkit.models.local.runtime.engine import Engine
            from weatherkit.models.local.runtime.onnx_model import OnnxModel
        if not directory.exists():
            _build_model(source, directory)
    except ImportError as error:
        raise ModelError("NO_ENGINE", NO_ENGINE, reason=error) from error
    except OSError as error:
        reason = error.strerror or error
        raise ModelError(
            "CANNOT_STORE", CANNOT_STORE, cache=_get_cache_home(), reason=reason
        ) from error
    try:
        return Engine(OnnxModel(directory))
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError("CANNOT_LOAD", CANNOT_LOAD, directory=directory) from error


def get_model_directory(source: str) -> Path:
    """Return the converted model's directory, which exists only once it is complete."""
    identity = f"{source} {REVISIONS.get(source)}"
    if path := _resolve_local_path(source):  # new weights in the same directory are another model
        identity = str(sorted((file, file.stat().st_mtime) for file in path.glob("*.safetensors")))
    digest = hashlib.sha256(f"{FORMAT} {identity}".encode()).hexdigest()[:DIGEST_LENGTH]
    return _get_cache_home() / "weatherkit" / f"{Path(source).name}-{digest}"


def _get_cache_home() -> Path:
    """Return Hugging Face's cache directory."""
    # As huggingface_hub finds it; importing that would slow every start.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("HF_HOME") or cache / "huggingface").expanduser()


def _resolve_local_path(source: str) -> Path | None:
    """Return `source` as an absolute path, or None if it is a Hub id."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises on an unknown user)
    is_hub_id = re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) and not path.is_dir()
    return None if is_hub_id else path.resolve()


def _build_model(source: str, directory: Path) -> None:
    """Download `source` if needed and convert it into `directory`, under a file lock."""
    from filelock import FileLock

    from weatherkit.models.local.runtime.convert import UnsupportedModelError, convert_checkpoint

    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{directory}.lock"):
        if directory.exists():  # another process built it while this one waited
            return
        staging, downloads = Path(f"{directory}.partial"), Path(f"{directory}.download")
        shutil.rmtree(staging, ignore_errors=True)  # what a killed process left
        staging.mkdir()
        try:
            convert_checkpoint(
                _resolve_local_path(source) or _download_checkpoint(source, downloads), staging
            )
            (staging / ORIGIN_FILE).write_bytes(_encode_origin(source))
            staging.rename(directory)
        except UnsupportedModelError as error:
            shutil.rmtree(downloads, ignore_errors=True)
            raise ModelError("BAD_MODEL", UNSUPPORTED, source=source, reason=error) from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        # After any other failure the downloads stay, so that the next try goes on from them.
        for stale in [downloads, *_find_stale_conversions(directory, source)]:
            shutil.rmtree(stale, ignore_errors=True)


def _find_stale_conversions(directory: Path, source: str) -> list[Path]:
    """Return earlier conversions of the same model. The oldest do not record their origin."""
    candidates = directory.parent.glob(
        glob.escape(f"{Path(source).name}-") + "[0-9a-f]" * DIGEST_LENGTH
    )
    return [
        path
        for path in candidates
        if path != directory
        and (
            not (path / ORIGIN_FILE).exists()
            or (path / ORIGIN_FILE).read_bytes() == _encode_origin(source)
        )
    ]


def _encode_origin(source: str) -> bytes:
    """Return the content of ORIGIN_FILE for `source`."""
    return os.fsencode(_resolve_local_path(source) or source)


def _download_checkpoint(source: str, downloads: Path) -> Path:
    """Return the checkpoint in the hub's cache if it is complete, or else download it."""
    from huggingface_hub import errors, hf_hub_download

    from weatherkit.models.local.runtime.convert import UnsupportedModelError

    fetch = partial(hf_hub_download, source, revision=REVISIONS.get(source))
    with suppress(errors.LocalEntryNotFoundError):
        return _fetch_checkpoint(partial(fetch, local_files_only=True))
    size = DEFAULT_SIZE if source == DEFAULT_SOURCE else OTHER_SIZE
    print(FIRST_RUN(source=source, size=size, cache=_get_cache_home()), file=sys.stderr)
    try:
        return _fetch_checkpoint(partial(fetch, local_dir=downloads))
    except Exception as error:  # the hub's, its HTTP client's, or those of its Xet downloader
        if isinstance(error, UnsupportedModelError) or getattr(error, "errno", None) in DISK_ERRNOS:
            raise
        raise ModelError("DOWNLOAD_FAILED", DOWNLOAD_FAILED, source=source) from error


def _fetch_checkpoint(fetch: Callable[[str], Any]) -> Path:
    """Call `fetch` for each file of a checkpoint, and return their directory."""
    from huggingface_hub import errors

    from weatherkit.models.local.runtime.convert import read_config

    checkpoint = Path(fetch("config.json")).parent
    read_config(checkpoint)  # refuse another architecture before fetching gigabytes
    fetch("tokenizer.json")
    try:
        fetch("model.safetensors")
    except errors.EntryNotFoundError:  # the base class: a mirror may send a bare 404
        index = json.loads(Path(fetch("model.safetensors.index.json")).read_bytes())
        for shard in sorted(set(index["weight_map"].values())):
            fetch(shard)
    return checkpoint
