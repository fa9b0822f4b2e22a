"""`pick_model()`: builds the ADK model that the settings select."""

from __future__ import annotations

import os
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from weatherkit import settings
from weatherkit.errors import SettingError
from weatherkit.models.config import ModelConfig, print_notice, resolve_model_config

if TYPE_CHECKING:
    from google.adk.models import BaseLlm

WARM_UP_DELAY_SECONDS = 0.5  # lets `adk run` show its prompt before imports compete for the GIL

# ONNX Runtime, which runs the embedded model, reads this once, when it is imported. By default it
# stores a device id and uploads usage events to Microsoft from a native thread.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def pick_model(name: str = "", *, examples: str | Path = "examples.txt") -> BaseLlm:
    """Return the model for an agent, and start loading it in the background.

    An invalid setting does not raise here: the returned model reports it on its first call.

    Args:
        name: A model for this agent alone, in the forms that MODEL takes.
        examples: A file for the embedded model, beside the calling module. It need not exist.
    """
    # Imported here so that the manual loop can use this package without importing ADK.
    from weatherkit.models.hosted import MisconfiguredLlm

    caller_path = Path(sys._getframe(1).f_globals.get("__file__", "."))
    try:
        # Only the `adk` command loads .env. For other entry points, load the same file.
        settings.load_env(caller_path)
        config = resolve_model_config(name)
        model = build_model(config, caller_path.parent / examples)
    except SettingError as error:
        print_notice(str(error))
        return MisconfiguredLlm(model="misconfigured", error=error)
    print_notice(f"Model: {config}")
    if warm_up := getattr(model, "warm_up", None):
        timer = threading.Timer(WARM_UP_DELAY_SECONDS, warm_up)
        timer.daemon = True
        timer.start()
    return model


def build_model(config: ModelConfig, examples: Path | None = None) -> BaseLlm:
    """Return the ADK model for `config`. `examples` is for the embedded model only."""
    if config.kind == "local":
        from weatherkit.models.local import LocalLlm

        return LocalLlm(model=config.model, examples=examples)

    from weatherkit.models.connection import get_gemini_client_options
    from weatherkit.models.hosted import LazyLiteLlm, RetryingGemini

    if config.kind == "gemini":
        options = get_gemini_client_options(config)
        return RetryingGemini(model=config.model, config=config, client_kwargs=options)
    return LazyLiteLlm(model=config.model, config=config)
