"""Score text, or generate it freely or under a grammar."""

import codecs
import re
from collections.abc import Iterator

import numpy as np
from llguidance import LLMatcher
from numpy.typing import NDArray

from weatherkit.models.local.runtime import TokenLimitError, TokenUsage
from weatherkit.models.local.runtime.onnx_model import Logits, OnnxModel

# Speculative tokens in one pass: from the prompt, and from the draft.
MAX_LOOKUP_TOKENS, MAX_DRAFT_TOKENS = 3, 18
MAX_BRANCHES, MAX_PATHS = 4, 3  # of the search in `decode`
REPEAT_PENALTY = 1.0
TASK_TIMEOUT_SECONDS = 90.0


class Engine:
    """Decoding on one model. It is not thread-safe, and lives on the worker thread."""

    def __init__(self, model: OnnxModel) -> None:
        self.model, self.tokenizer, self.usage = model, model.tokenizer, TokenUsage()
        self.draft: list[int] = []  # tokens that may come next; they affect only the speed

    def start_task(self, prefix: str = "", timeout: float | None = None) -> None:
        """Begin a task whose prompts all start with `prefix`, which is cached on disk."""
        self.draft = []
        self.model.load_prefix(self.encode(prefix), timeout or TASK_TIMEOUT_SECONDS)

    def score(self, prompt: str, text: str, threshold: float = 0.0, suffix: str = "") -> float:
        """Return the probability that `text` and `suffix` follow `prompt`, or 0 under `threshold`.

        Unlike `text`, `suffix` may be only the start of a token, as "(" is of "()".
        """
        tokens, expected = self._encode_prompt(prompt), self.encode(text)
        probability = 1.0
        for index, token in enumerate(expected):
            guess = expected[index:] + self._guess_tokens(tokens + expected) if suffix else []
            logits = self.model.compute_logits(
                tokens + expected[:index], guess or expected[index:-1]
            )
            probability *= float(_compute_softmax(logits)[token])
            if probability < threshold:
                return 0.0
        if suffix:
            grammar = LLMatcher.grammar_from_regex(f"{re.escape(suffix)}(?s:.*)")
            mask = _compute_mask(LLMatcher(self.tokenizer, grammar))
            probability *= float(
                _compute_softmax(self.model.compute_logits(tokens + expected))[mask].sum()
            )
        return probability if probability >= threshold else 0.0

    def decode(self, prompt: str, grammar: str, threshold: float = 0.0) -> tuple[str | None, float]:
        """Return a likely text under the Lark `grammar`, and its probability.

        The text is None if none reaches `threshold`. The search is greedy, and then backtracks to
        the likeliest branches: the model may pick 上 for 上午 where the grammar allows only 上班.
        """
        start, best = self._encode_prompt(prompt), None
        frontier = [(1.0, list[int](), LLMatcher(self.tokenizer, grammar, log_level=0))]
        for _ in range(MAX_PATHS):
            frontier.sort(key=lambda path: path[0])
            while frontier and frontier[-1][0] >= threshold:
                total, output, matcher = frontier.pop()
                if matcher.is_error():
                    raise ValueError(matcher.get_error())
                tokens = start + output
                scores = _compute_softmax(
                    self.model.compute_logits(tokens, self._guess_tokens(tokens))
                )
                allowed = np.flatnonzero(_compute_mask(matcher))
                branches = []
                for token in allowed[np.argsort(-scores[allowed])[:MAX_BRANCHES]].tolist():
                    path = (total * float(scores[token]), [*output, token], matcher.deep_copy())
                    if path[0] < threshold:
                        break
                    if path[2].consume_token(token) and path[2].is_stopped():
                        threshold, best = path[:2]
                        break
                    branches.append(path)
                frontier += reversed(branches)
                if not branches:
                    break
        self.usage.output_tokens += len(best or [])
        return self.tokenizer.decode_str(best) if best else None, threshold

    def generate(self, prompt: str, max_tokens: int, grammar: str = "") -> Iterator[str]:
        """Yield the greedy continuation in chunks. Raise TokenLimitError past `max_tokens`."""
        tokens = self._encode_prompt(prompt)
        start = len(tokens)
        matcher = LLMatcher(self.tokenizer, grammar, log_level=0) if grammar else None
        decoder = codecs.getincrementaldecoder("utf-8")("replace")  # a token may split a character
        for _ in range(max_tokens):
            logits = self.model.compute_logits(tokens).copy()
            if not matcher:  # greedy decoding can repeat itself indefinitely
                for index in range(start, len(tokens) - 2):
                    if tokens[index : index + 2] == tokens[-2:]:
                        logits[tokens[index + 2]] -= REPEAT_PENALTY
            elif matcher.is_error():
                raise ValueError(matcher.get_error())
            else:
                logits[~_compute_mask(matcher)] = -np.inf
            token = int(logits.argmax())
            if self.tokenizer.is_special_token(token):
                return
            tokens.append(token)
            self.usage.output_tokens += 1
            yield decoder.decode(self.tokenizer.decode_bytes([token]))
            if matcher and matcher.consume_token(token) and matcher.is_stopped():
                return
        raise TokenLimitError

    def encode(self, text: str) -> list[int]:
        """Return the tokens of `text`."""
        return self.tokenizer.tokenize_str(text, parse_special=True)

    def _guess_tokens(self, tokens: list[int]) -> list[int]:
        """Return what follows the last n-gram of `tokens` in the draft, or else in `tokens`."""
        for size in (3, 2, 1):
            for source, count in ((self.draft, MAX_DRAFT_TOKENS), (tokens[:-1], MAX_LOOKUP_TOKENS)):
                for end in range(len(source) - 1, size - 1, -1):
                    if source[end - size : end] == tokens[-size:]:
                        return source[end : end + count]
        return []

    def _encode_prompt(self, prompt: str) -> list[int]:
        """Return the tokens of `prompt`, and count them if it is the first of the model call."""
        tokens = self.encode(prompt)
        self.usage.prompt_tokens = self.usage.prompt_tokens or len(tokens)
        return tokens


def _compute_mask(matcher: LLMatcher) -> NDArray[np.bool_]:
    """Return whether the grammar allows each token next."""
    return np.frombuffer(matcher.compute_logit_bias(), np.uint8) > 0


def _compute_softmax(logits: Logits) -> Logits:
    """Return the probabilities for `logits`."""
    probabilities: Logits = np.exp(logits - logits.max())
    probabilities /= probabilities.sum()
    return probabilities
