"""Skips LiteLLM's cost calculation and success log for a call whose log has no consumer.

LiteLLM has no setting for this, and the two take up to a third of a call's CPU time.
"""

import uuid
from datetime import datetime
from typing import Any

import litellm
from litellm.utils import function_setup


def skip_unused_accounting(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the `arguments` of `litellm.acompletion`, plus a logging object without accounting.

    They are returned unchanged if the program has set a LiteLLM callback, cache or budget.
    """
    if litellm.logging_callback_manager.get_all_callbacks() or litellm.cache or litellm.max_budget:
        return arguments
    # `acompletion` runs this setup itself unless it gets a logging object.
    logging_object, arguments = function_setup(
        "acompletion",
        litellm.Rules(),
        datetime.now(),
        litellm_call_id=str(uuid.uuid4()),
        **arguments,
    )
    vars(logging_object).update(
        response_cost_calculator=_skip_cost_calculation, async_success_handler=_skip_success_log
    )
    return arguments | {"litellm_logging_obj": logging_object}


def _skip_cost_calculation(*_args: Any, **_kwargs: Any) -> None:
    """Return None, which is LiteLLM's value for an unknown cost."""


async def _skip_success_log(*_args: Any, **_kwargs: Any) -> None:
    """Build no log payload."""
