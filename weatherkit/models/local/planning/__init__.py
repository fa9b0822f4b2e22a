"""Choose the next tool calls. Start at planner.py."""
