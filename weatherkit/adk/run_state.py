"""The guards' state: a `RunContext` for each user message, with an `AgentRunState` per agent."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.events import Event

from weatherkit import compat
from weatherkit.core.call_tracker import CallTracker, Limits, ToolCall
from weatherkit.errors import ModelError
from weatherkit.language import create_turn
from weatherkit.turn import Position, Turn, current_turn, get_content_text, this_turn

LOCAL_USER_IDS = ("test_user", "user")  # the ids that `adk run` and the Dev UI give their one user
MAX_LANGUAGE_MESSAGES = 50  # recent user messages from which the language is detected

AgentKey = tuple[str, str, str | None]  # invocation id, agent name, branch


@dataclass
class AgentRunState(CallTracker):
    """One agent's state from its start to its answer."""

    position: Position = ()
    is_tool: bool = False  # whether its answer goes to another agent instead of the user
    keeps_thoughts: bool = False
    tools: Mapping[str, object] = field(default_factory=dict)
    step_event_id: str = ""
    pending_calls: list[tuple[str | None, ToolCall]] = field(default_factory=list)  # (id, call)

    @property
    def has_completed_step(self) -> bool:
        """Whether it has requested tool calls, and all those of its latest step have ended."""
        return bool(self.step) and all(call.has_ended for call in self.step)


@dataclass
class RunContext:
    """The state that all agents share while they answer one user message."""

    turn: Turn
    message_id: str
    user_id: str
    agent_states: dict[AgentKey, AgentRunState] = field(default_factory=dict)
    sequence: Iterator[int] = field(default_factory=itertools.count)  # numbers the positions
    model_exceptions: list[Exception] = field(default_factory=list)  # passed on to the caller
    error: ModelError | None = None  # once set, the turn has ended for every agent
    pending_error_message: str = ""  # not yet shown to the user


class CallFrame(NamedTuple):
    """A guarded tool call in progress. The tool, and any agent that it runs, can see it."""

    run: RunContext
    agent_state: AgentRunState
    call: ToolCall
    context: CallbackContext


def get_call_frame() -> CallFrame | None:
    """Return the guarded tool call that the current task is executing, if any."""
    frame: CallFrame | None = this_turn().call
    return frame


def find_run_context(context: CallbackContext) -> RunContext | None:
    """Return the invocation's latest `RunContext`; None if no guard or `@tool` has run in it."""
    return compat.get_invocation_storage(context).get(__name__)


def get_or_create_run_context(context: CallbackContext) -> RunContext:
    """Return the `RunContext` of the current user message. Only this function creates one.

    Outside a tool call, it also makes `this_turn()` refer to that message.
    """
    storage, message_id = compat.get_invocation_storage(context), _get_message_id(context)
    run, frame = find_run_context(context), get_call_frame()
    if not run and frame and frame.run.user_id == context.user_id:
        return frame.run  # an AgentTool starts a nested invocation
    if not run or run.message_id != message_id:
        user_events = filter(is_user_event, reversed(context.session.events))
        messages = [*map(_get_event_text, itertools.islice(user_events, MAX_LANGUAGE_MESSAGES))]
        user = "" if context.user_id in LOCAL_USER_IDS else context.user_id
        turn = create_turn(*reversed(messages), user=user, state=context.session.state)
        run = storage[__name__] = RunContext(turn, message_id, context.user_id)
    if not _is_inside_tool() and this_turn().results is not run.turn.results:
        _set_anonymous_turn(run)
    return run


def get_or_create_run_state(context: CallbackContext) -> AgentRunState:
    """Return the running agent's state, and make it the tracker that its model sees."""
    run, key = get_or_create_run_context(context), _get_agent_key(context)
    if key not in run.agent_states:
        agent, frame = get_agent(context), get_call_frame()
        parent = agent.parent_agent
        run.agent_states[key] = AgentRunState(
            get_agent_limits(agent) or Limits(),
            is_pipeline_step=not isinstance(parent, LlmAgent) if parent else is_task_agent(agent),
            position=(*this_turn().position, next(run.sequence)),
            is_tool=bool(frame and frame.run is run),
        )
    agent_state, turn = run.agent_states[key], this_turn()
    if turn.tracker is not agent_state:
        state = turn.state if _is_inside_tool() else run.turn.state
        current_turn.set(replace(turn, tracker=agent_state, state=state))
    return agent_state


def discard_run_state(context: CallbackContext) -> None:
    """Drop the running agent's state, so that it starts anew if it runs again, as in a loop."""
    run = get_or_create_run_context(context)
    run.agent_states.pop(_get_agent_key(context), None)
    if not _is_inside_tool():
        _set_anonymous_turn(run)


def _set_anonymous_turn(run: RunContext) -> None:
    """Set `this_turn()` for callbacks and models, without the user's id, state and outputs.

    ADK runs some agents in its caller's task, where the value outlives the run. The next user
    that the task serves must not inherit this user's identity.
    """
    current_turn.set(replace(run.turn, user="", state={}, collections={}, state_writes={}))


def _is_inside_tool() -> bool:
    """Whether `this_turn()` belongs to a tool that runs an agent, and so must not be replaced."""
    return bool(this_turn().position)


def get_agent(context: CallbackContext) -> BaseAgent:
    """Return the agent whose callback received `context`."""
    agent = compat.get_invocation(context).agent
    assert isinstance(agent, BaseAgent)  # only agents have callbacks
    return agent


def get_llm_agent(context: CallbackContext) -> LlmAgent:
    """Return the agent whose model callback received `context`."""
    agent = get_agent(context)
    assert isinstance(agent, LlmAgent)  # no other agent calls a model
    return agent


def iter_lineage(agent: BaseAgent | None) -> Iterator[BaseAgent]:
    """Yield `agent` and then its ancestors, ending with the root."""
    while agent:
        yield agent
        agent = agent.parent_agent


def get_agent_limits(agent: BaseAgent) -> Limits | None:
    """Return the limits of `agent`'s guards, or None if it has no guards."""
    for callback in agent.canonical_before_agent_callbacks:
        if isinstance(limits := getattr(callback, "limits", None), Limits):
            return limits
    return None


def is_task_agent(agent: BaseAgent) -> bool:
    """Return whether `agent` is given one task, as a tool or a Workflow node, and not the chat."""
    return getattr(agent, "mode", None) in ("task", "single_turn")


def is_live(context: CallbackContext) -> bool:
    """Return whether the invocation is a bidirectional streaming conversation."""
    return compat.get_invocation(context).live_request_queue is not None


def is_user_event(event: Event) -> bool:
    """Return whether the user sent `event`. A workflow node's input also has the author "user"."""
    return event.author == "user" and not (event.node_info.path and event.content)


def _get_agent_key(context: CallbackContext) -> AgentKey:
    """Return the key of the running agent in `RunContext.agent_states`."""
    return context.invocation_id, context.agent_name, context.branch


def _get_message_id(context: CallbackContext) -> str:
    """Return an id that changes with each user message: the invocation's, unless it is live."""
    if not is_live(context):
        return context.invocation_id
    # One invocation covers a whole live conversation, and speech may come without a transcript.
    events = reversed(context.session.events)
    return next((event.id for event in events if is_user_event(event) or event.turn_complete), "")


def _get_event_text(event: Event) -> str:
    """Return the transcript of the speech in `event`, or else its text."""
    transcription = event.input_transcription and event.input_transcription.text
    return transcription or get_content_text(event.content)
