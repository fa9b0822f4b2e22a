"""Agents that keep data, such as users write. No prompt example is written for them.

Each module has `create_agent(changes)`. A write appends a line to `changes`, which
benchmarks/write_probes.py compares with its row.
"""
