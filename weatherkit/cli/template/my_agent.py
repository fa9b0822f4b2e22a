"""A to-do agent to make your own. Edit it, then run `adk run my_agent` and `pytest my_agent`.

The model sees each tool's name, docstring and type hints. ADK supplies `tool_context`.
"""

from google.adk import Agent
from google.adk.tools import ToolContext

from weatherkit import guards, pick_model
from weatherkit.errors import ToolError
from weatherkit.toolcall import tool

# ADK stores session state. With the prefix "user:", a key is shared by all of one user's chats.
TASKS_KEY = "user:tasks"


@tool(read_only=True)
def list_tasks(tool_context: ToolContext) -> str:
    """List the user's tasks, each with its id."""
    lines = [
        f"- Task {task['id']}: {task['title']} ({'done' if task['done'] else 'open'})"
        for task in tool_context.state.get(TASKS_KEY, [])
    ]
    return "\n".join(lines) or "There are no tasks."


@tool(writes=True)
def add_task(title: str, tool_context: ToolContext) -> str:
    """Add a new task to the list.

    Args:
        title: What is to be done, in the user's words.
    """
    if not title.strip():
        raise ToolError("The title is empty. What is the task?")
    tasks = tool_context.state.get(TASKS_KEY, [])
    task = {"id": len(tasks) + 1, "title": title, "done": False}
    # Assign a new list: ADK does not store a change that is made in place.
    tool_context.state[TASKS_KEY] = [*tasks, task]
    return f"Added task {task['id']}: {title}"


@tool(writes=True)
def complete_task(task_id: int, tool_context: ToolContext) -> str:
    """Mark a task as done.

    Args:
        task_id: The task's id. If the user gave none, get it from list_tasks.
    """
    tasks = [dict(task) for task in tool_context.state.get(TASKS_KEY, [])]
    for task in tasks:
        if task["id"] == task_id:
            task["done"] = True
            tool_context.state[TASKS_KEY] = tasks
            return f"Completed task {task_id}: {task['title']}"
    # The model receives this message as the tool's result.
    raise ToolError(f"There is no task {task_id}.")


root_agent = Agent(
    name="my_agent",
    model=pick_model(),
    instruction="You keep the user's to-do list. Change it only when asked, and never guess an id.",
    tools=[list_tasks, add_task, complete_task],
    **guards(),
)
