"""Store blocks of the KV cache on disk, quantized to 8 bits."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MAX_CACHE_BYTES = 600_000_000  # with the default model's 3.39 GB, the total stays under 4 GB


def save_block(block: NDArray[np.float32], file: Path) -> None:
    """Write `block` to `file`, and evict the least recently used files beyond the size limit.

    `block` is quantized in place, so that this process answers exactly as later ones will.
    """
    scales = np.abs(block).max(axis=-2, keepdims=True).clip(min=1e-12) / 127
    quantized = (block / scales).round().astype(np.int8)
    np.multiply(quantized, scales, out=block)
    with suppress(OSError):  # a missing or truncated file only makes the next start slower
        with file.open("wb") as stream:
            np.save(stream, quantized)
            np.save(stream, scales)
        stats = {path: path.stat() for path in file.parent.glob(f"*{file.suffix}")}
        total_bytes = sum(stat.st_size for stat in stats.values())
        for path in sorted(stats, key=lambda path: stats[path].st_mtime):
            if total_bytes > MAX_CACHE_BYTES:
                path.unlink()
                total_bytes -= stats[path].st_size


def restore_block(block: NDArray[np.float32], file: Path) -> bool:
    """Read `file` into `block`. Return False if it is missing or damaged."""
    try:
        with file.open("rb") as stream:
            np.multiply(np.load(stream), np.load(stream), out=block)
    except (OSError, ValueError, EOFError):
        return False
    with suppress(OSError):
        file.touch()  # marks it as recently used
    return True
