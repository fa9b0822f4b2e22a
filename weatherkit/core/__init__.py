"""Tool-calling logic that the ADK callbacks and the manual loop share. It imports no ADK."""
