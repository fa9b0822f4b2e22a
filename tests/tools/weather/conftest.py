"""Fixtures for the weather tests."""

import pytest

from tests.tools.weather.helpers import set_clock


@pytest.fixture
def wednesday_morning(time_machine):
    """Set the clock to 10:20 on Wednesday 2027-03-17 in Hangzhou."""
    set_clock(time_machine, "2027-03-17 10:20")
