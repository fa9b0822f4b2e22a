"""A converted model on ONNX Runtime: tokens in, next-token logits out."""

import hashlib
import json
import math
import mmap
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from cachetools import LRUCache
from llguidance import LLTokenizer
from numpy.typing import NDArray
from tqdm import tqdm

from weatherkit.errors import ModelError
from weatherkit.language import Text
from weatherkit.models.local.runtime import kv_cache, worker

BLOCK_TOKENS = 64  # the unit of prefill and of the disk cache: about a second of work
MAX_CACHED_LOGITS = 64  # positions, at 0.5 MB each
PREFIX_TIMEOUT_SECONDS = 300.0

Logits = NDArray[np.float32]

READING = Text(
    "The embedded model is reading its tools and examples (once)",
    "内置模型正在阅读工具和示例（仅一次）",
)
TIMED_OUT = Text(
    "The embedded model took too long; ask again, or set a key to use a hosted model.",
    "内置模型响应超时，请重试，或设置密钥以使用在线模型。",
)
CONTEXT_FULL = Text(
    "The agent's tools, examples and this message exceed the embedded model's {limit:,} tokens; "
    "shorten them, or set a key to use a hosted model.",
    "智能体的工具、示例和这条消息超出了内置模型的 {limit:,} 个词元，"
    "请缩短，或设置密钥以使用在线模型。",
)


class OnnxModel:
    """The two halves of a converted model, and their KV cache.

    Each cache position is tagged with a hash of the tokens up to it. A short prompt therefore
    invalidates only the positions that it overwrites, and a longer one resumes after it.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        # In this thread's CPU time, so that other programs on the cores cause no timeout.
        self._deadline = math.inf
        config = json.loads((directory / "config.json").read_bytes())
        with worker.guard_native_call(), ThreadPoolExecutor() as pool:
            sessions = pool.map(_load_session, [directory / "0.onnx", directory / "1.onnx"])
            self.tokenizer = LLTokenizer(
                (directory / "tokenizer.json").read_text(encoding="utf-8"),
                n_vocab=config["vocab_size"],
                slices=[],
            )
            self._halves = [(session, session.io_binding()) for session in sessions]
        self._hidden_size = config["hidden_size"]
        self.architecture: str = config["model_type"]
        cache_inputs = [
            (binding, node)
            for session, binding in self._halves
            for node in session.get_inputs()
            if len(node.shape) == 4
        ]
        shape = (len(cache_inputs), *cache_inputs[0][1].shape)
        # Not np.zeros, whose huge pages would commit memory for the unused end of the context.
        self._cache = np.ndarray(shape, np.float32, mmap.mmap(-1, 4 * math.prod(shape)))
        for (binding, node), array in zip(cache_inputs, self._cache, strict=True):
            value = onnxruntime.OrtValue.ortvalue_from_numpy(array)  # updated in place
            binding.bind_ortvalue_input(node.name, value)
            binding.bind_ortvalue_output(f"new_{node.name}", value)
        self._tags = [0] * shape[-2]
        self._logits: LRUCache[int, Logits] = LRUCache(MAX_CACHED_LOGITS)  # by tag

    def load_prefix(self, tokens: list[int], timeout: float) -> None:
        """Put `tokens` in the KV cache, and allow `timeout` seconds for the task that follows.

        Each block is saved to disk as it is read. Prompts share their common blocks, and a
        timeout or an interrupt loses at most one.
        """
        tags, unread = self._compute_tags(tokens), []
        for start in range(0, len(tokens), BLOCK_TOKENS):
            span = slice(start, min(start + BLOCK_TOKENS, len(tokens)))
            if self._tags[span] != tags[span]:
                digest = hashlib.sha256(str(tokens[: span.stop]).encode()).hexdigest()[:16]
                file = self.directory / f"{digest}.state"
                if kv_cache.restore_block(self._cache[..., span, :], file):
                    self._tags[span] = tags[span]
                else:
                    unread.append((span, file))
        self._deadline = time.thread_time() + PREFIX_TIMEOUT_SECONDS
        for span, file in tqdm(unread, READING(), unit="block") if unread else ():
            self._run_forward(tokens, tags, span, logit_count=1)
            kv_cache.save_block(self._cache[..., span, :], file)
        self._deadline = time.thread_time() + timeout

    def compute_logits(self, tokens: list[int], guess: list[int] | None = None) -> Logits:
        """Return the logits after `tokens`. Those after each prefix of `guess` are cached too."""
        sequence = tokens + (guess or [])
        tags, last = self._compute_tags(sequence), len(tokens) - 1
        if tags[last] not in self._logits:
            start = next((index for index in range(last) if self._tags[index] != tags[index]), last)
            while len(tokens) - start > BLOCK_TOKENS:
                self._run_forward(sequence, tags, slice(start, start + BLOCK_TOKENS), logit_count=1)
                start += BLOCK_TOKENS
            self._run_forward(sequence, tags, slice(start, len(sequence)), len(sequence) - last)
        return self._logits[tags[last]]

    def _compute_tags(self, tokens: list[int]) -> list[int]:
        """Return a hash of each prefix of `tokens`. Raise ModelError if they exceed the context."""
        if len(tokens) > len(self._tags):
            raise ModelError("CONTEXT_FULL", CONTEXT_FULL, limit=len(self._tags))
        return list(accumulate(tokens, lambda tag, token: hash((tag, token)), initial=1))[1:]

    def _run_forward(
        self, tokens: list[int], tags: list[int], span: slice, logit_count: int
    ) -> None:
        """Read `tokens[span]`, and cache the logits of its last `logit_count` positions."""
        if time.thread_time() > self._deadline:
            raise ModelError("TIMEOUT", TIMED_OUT)
        wrap = onnxruntime.OrtValue.ortvalue_from_numpy
        logits = np.empty((1, logit_count, self.tokenizer.vocab_size), np.float32)
        hidden = np.empty((1, span.stop - span.start, self._hidden_size), np.float32)
        (_, first), (_, second) = self._halves
        first.bind_cpu_input("tokens", np.array([tokens[span]], np.int64))
        first.bind_ortvalue_output("hidden", wrap(hidden))
        second.bind_ortvalue_input("hidden", wrap(hidden))
        second.bind_cpu_input("scored", np.arange(-logit_count, 0, dtype=np.int64))
        second.bind_ortvalue_output("logits", wrap(logits))
        self._tags[span] = [0] * (span.stop - span.start)  # invalid if the run fails
        for session, binding in self._halves:
            binding.bind_cpu_input("last_position", np.array([span.stop - 1], np.int32))
            binding.bind_cpu_input("length", np.array(span.stop, np.int32))
            with worker.guard_native_call():
                session.run_with_iobinding(binding)
        self._tags[span] = tags[span]
        rows = (row.copy() for row in logits[0])  # a view would keep the whole batch in memory
        self._logits.update(zip(tags[span][-logit_count:], rows, strict=True))


def _load_session(file: Path) -> onnxruntime.InferenceSession:
    """Return an ONNX Runtime session on the CPU for the model in `file`."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = False  # it would retain the peak allocation of any pass
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between runs
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
