"""Synchronous wrappers around `find_place`."""

import asyncio

import pytest

from weatherkit.errors import ToolError
from weatherkit.places import find_place


def resolve_query(query, **options):
    """Return the place for `query`."""
    return asyncio.run(find_place(query, **options))


def get_error_message(query, **options):
    """Return the message of the ToolError that `query` must raise."""
    with pytest.raises(ToolError) as caught:
        resolve_query(query, **options)
    return str(caught.value)


def get_choices(query, **options):
    """Return the choices of the ToolError that `query` must raise. Its message must list them."""
    with pytest.raises(ToolError) as caught:
        resolve_query(query, **options)
    assert all(choice in str(caught.value) for choice in caught.value.choices)
    return caught.value.choices
