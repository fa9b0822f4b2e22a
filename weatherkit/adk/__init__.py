"""The guards: callbacks on the agent, so that they hold under any Runner.

registration.py lists them in the order in which they run, and run_state.py holds their state.
"""

from dataclasses import fields
from typing import Any

from weatherkit.adk.commands import install_command_hooks
from weatherkit.adk.registration import LEADING_CALLBACKS, build_callbacks, register_sub_agents
from weatherkit.compat import ConstructorHookList
from weatherkit.core.call_tracker import Limits


def guards(**options: Any) -> dict[str, Any]:
    """Return keyword arguments for `Agent` that guard it, its sub-agents and its agent tools.

    Args:
        options: Your own callbacks by ADK's names, each a function or a list, and any `Limits`.

    Raises:
        TypeError: If an option is unknown.
        ValueError: If a limit is not a positive integer.
    """
    limit_names = [field.name for field in fields(Limits)]
    if unknown := options.keys() - {*LEADING_CALLBACKS, *limit_names}:
        known = ", ".join([*LEADING_CALLBACKS, *limit_names])
        raise TypeError(f"guards() has no option {', '.join(sorted(unknown))}. It takes {known}.")
    limits = Limits(**{name: options[name] for name in limit_names if name in options})
    install_command_hooks()
    callbacks = build_callbacks(options, limits)
    # ADK may start a sub-agent without its root, so each is registered when the root is built.
    hook = ConstructorHookList(callbacks["before_agent_callback"])
    hook.on_sub_agents = register_sub_agents
    return {**callbacks, "before_agent_callback": hook}
