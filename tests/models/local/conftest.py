"""Test doubles for the weights: a tiny random checkpoint, and an engine that follows a script."""

import json
import os
import re

import pytest

from weatherkit.models.local.runtime import store

np = pytest.importorskip("numpy")
pytest.importorskip("onnxruntime", reason="the embedded model has no engine on this system")

from llguidance import LLTokenizer  # noqa: E402

from tests.models.local.tiny_llama import CONFIG, create_random_weights  # noqa: E402
from weatherkit.models.local.runtime.engine import Engine  # noqa: E402


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    # Its tokens are single bytes, so the prompts need a longer context.
    monkeypatch.setattr("weatherkit.models.local.runtime.convert.CONTEXT_TOKENS", 8192)
    directory = tmp_path / "tiny"
    directory.mkdir()
    (directory / "config.json").write_text(json.dumps(CONFIG))
    save_file(
        {f"{k}.weight": v for k, v in create_random_weights().items()},
        directory / "model.safetensors",
    )
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: index for index, byte in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|endoftext|>"])
    tokenizer.save(str(directory / "tokenizer.json"))
    os.environ |= {"HF_HOME": str(tmp_path / "cache"), "MODEL": f"local/{directory}"}
    os.environ.pop("HF_HUB_CACHE", None)
    return directory


# What the classifiers answer, unless a test's script says otherwise.
DEFAULT_SCRIPT = {
    '" is:': {" command": 1e-3},
    "# Effect:": {" reads": 1e-3},
}


class ScriptedModel:
    """Returns the probabilities that a test gives, one byte at a time.

    The script maps a trigger in the prompt to the text that follows it, or to each such text's
    weight. That text may skip the lines with results and notes. After it the model ends, and
    without a trigger every byte is equally likely.
    """

    architecture = "llama"

    def __init__(self, script):
        self.tokenizer, self.prefix_length = LLTokenizer("byte"), 0
        self.script = [
            (trigger.encode(), text.encode(), weight)
            for trigger, texts in (DEFAULT_SCRIPT | script).items()
            for text, weight in ({texts: 1} if isinstance(texts, str) else texts).items()
        ]

    def load_prefix(self, tokens, timeout):
        self.prefix_length = len(tokens)

    def compute_logits(self, tokens, guess=None):
        weights = np.full(self.tokenizer.vocab_size, 1e-12)
        prompt = bytes(tokens[self.prefix_length :])
        for variant in {prompt, re.sub(rb"# (->|Note:) .*\n", b"", prompt)}:
            for trigger, text, weight in self.script:
                _, found, output = variant.rpartition(trigger)
                if found and text.startswith(output):
                    weights[(*text[len(output) :], self.tokenizer.eos_token)[0]] += weight
        return np.log(weights)


class ScriptedEngine(Engine):
    """The real decoding, which also keeps its prompts."""

    def __init__(self, script):
        super().__init__(ScriptedModel(script))
        self.prompts = []

    def encode(self, text):
        return list(text.encode())

    def _encode_prompt(self, prompt):
        self.prompts.append(prompt)
        return super()._encode_prompt(prompt)

    def _guess_tokens(self, tokens):
        return []


@pytest.fixture
def scripted(monkeypatch):
    def load(script):
        engine = ScriptedEngine(script)
        monkeypatch.setattr(store, "load_engine", lambda source: engine)
        return engine

    return load
