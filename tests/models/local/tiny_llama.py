"""A tiny Llama with random weights."""

import numpy as np

WIDTH, HEADS, KV_HEADS, VOCABULARY = 64, 4, 2, 257
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "num_hidden_layers": 2,
    "vocab_size": VOCABULARY,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10_000,
}


def create_random_weights():
    random = np.random.default_rng(0)
    narrow = WIDTH // HEADS * KV_HEADS
    layer = {
        **dict.fromkeys(["self_attn.q_proj", "self_attn.o_proj"], (WIDTH, WIDTH)),
        **dict.fromkeys(["self_attn.k_proj", "self_attn.v_proj"], (narrow, WIDTH)),
        **dict.fromkeys(["mlp.gate_proj", "mlp.up_proj"], (192, WIDTH)),
        "mlp.down_proj": (WIDTH, 192),
        **dict.fromkeys(["input_layernorm", "post_attention_layernorm"], (WIDTH,)),
    }
    shapes = {f"model.layers.{n}.{name}": shape for n in (0, 1) for name, shape in layer.items()}
    shapes |= dict.fromkeys(["model.embed_tokens", "lm_head"], (VOCABULARY, WIDTH))
    return {
        name: random.normal(len(shape) == 1, 0.1, shape).astype(np.float32)
        for name, shape in (shapes | {"model.norm": (WIDTH,)}).items()
    }


def compute_exact_logits(tokens, rope_layers):
    """Llama in plain floating point. Only the layers marked in `rope_layers` know positions."""
    weights, count, size = create_random_weights(), len(tokens), WIDTH // HEADS
    angles = np.outer(range(count), 10_000 ** -(np.arange(0, size, 2) / size))

    def apply_norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * weights[name]

    def apply_rotation(x):
        turned = (x[..., : size // 2] + 1j * x[..., size // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = weights["model.embed_tokens"][tokens]
    for index, turns in zip(("model.layers.0", "model.layers.1"), rope_layers, strict=True):
        h = apply_norm(x, f"{index}.input_layernorm")
        q, k, v = (
            (h @ weights[f"{index}.self_attn.{n}_proj"].T).reshape(count, -1, size).swapaxes(0, 1)
            for n in "qkv"
        )
        k, v = (item.repeat(HEADS // KV_HEADS, 0) for item in (k, v))
        q, k = (apply_rotation(q), apply_rotation(k)) if turns else (q, k)
        weights_by_position = np.tril(np.exp(q @ k.swapaxes(1, 2) / size**0.5))
        attended = (
            (weights_by_position / weights_by_position.sum(-1, keepdims=True) @ v)
            .swapaxes(0, 1)
            .reshape(count, -1)
        )
        x = x + attended @ weights[f"{index}.self_attn.o_proj"].T
        h = apply_norm(x, f"{index}.post_attention_layernorm")
        gate, up = (h @ weights[f"{index}.mlp.{n}_proj"].T for n in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ weights[f"{index}.mlp.down_proj"].T
    return apply_norm(x, "model.norm") @ weights["lm_head"].T
