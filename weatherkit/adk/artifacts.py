"""Saves the files that tools attach to the turn as ADK artifacts.

Artifacts are saved with the tool results. The Dev UI hides an answer whose event has an artifact,
and clients that read the last final event would mistake an event after the answer for the answer.
"""

import asyncio
import logging
from collections.abc import Iterator
from itertools import chain, pairwise

from google.adk.agents import BaseAgent, SequentialAgent
from google.adk.agents.callback_context import CallbackContext
from google.genai import types

from weatherkit import compat
from weatherkit.adk.run_state import (
    get_agent,
    get_or_create_run_context,
    get_or_create_run_state,
    iter_lineage,
)
from weatherkit.turn import Attachment, this_turn

logger = logging.getLogger(__name__)


async def save_attachments(context: CallbackContext) -> None:
    """Save the files that the current tool call passed to `Turn.attach`."""
    attachments = this_turn().attachments
    while attachments and _has_artifact_service(context):
        await _save_artifact(context, attachments.pop(0))


async def save_completed_collections(context: CallbackContext) -> None:
    """Save the turn's collections, unless a parallel or later agent may still add to them.

    An agent may add to them if it has a tool that the turn has already used.
    """
    run = get_or_create_run_context(context)
    if not run.turn.collections or (agent_state := get_or_create_run_state(context)).is_tool:
        return
    parallel_tools = (
        other.tools
        for other in run.agent_states.values()
        if other is not agent_state and not other.has_completed_step
    )
    later_tools = map(_iter_tool_names, _iter_later_agents(get_agent(context)))
    used_tools = {name for name, _ in run.turn.results}
    if used_tools.isdisjoint(chain(*parallel_tools, *later_tools)):
        await save_collections(context)


async def save_collections(context: CallbackContext) -> None:
    """Render and save each collection that has unsaved items."""
    for name, collection in list(get_or_create_run_context(context).turn.collections.items()):
        if collection.has_unsaved_items and _has_artifact_service(context):
            collection.has_unsaved_items = False
            try:
                data = await asyncio.to_thread(collection.render, collection.get_sorted_items())
            except Exception:
                logger.exception("Could not render the artifact %s", name)
            else:
                await _save_artifact(context, Attachment(name, collection.mime_type, data))


def _iter_later_agents(agent: BaseAgent) -> Iterator[BaseAgent]:
    """Yield the agents that follow `agent` in each `SequentialAgent` that encloses it."""
    for child, parent in pairwise(iter_lineage(agent)):
        if isinstance(parent, SequentialAgent):
            # Compared by name, because ADK runs copies of agents.
            names = [sibling.name for sibling in parent.sub_agents]
            yield from parent.sub_agents[names.index(child.name) + 1 :]


def _iter_tool_names(agent: BaseAgent) -> Iterator[str]:
    """Yield the names of the tools of `agent` and of its descendants."""
    for tool in getattr(agent, "tools", []):
        yield getattr(tool, "name", "") or getattr(tool, "__name__", "")
    for child in agent.sub_agents:
        yield from _iter_tool_names(child)


def _has_artifact_service(context: CallbackContext) -> bool:
    """Return whether the runner has an artifact service."""
    return compat.get_invocation(context).artifact_service is not None


async def _save_artifact(context: CallbackContext, attachment: Attachment) -> None:
    """Save `attachment` in the artifact service. A failure is logged, not raised."""
    try:
        part = types.Part.from_bytes(data=attachment.data, mime_type=attachment.mime_type)
        await context.save_artifact(attachment.name, part)
    except Exception:
        # The tool has already succeeded, so an unavailable store must not end the turn.
        logger.exception("Could not save the artifact %s", attachment.name)
