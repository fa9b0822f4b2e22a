"""Fixtures for the place tests."""

import pytest

from tests.servers.geocoder import Geocoder


@pytest.fixture(autouse=True)
def geocoder(serve):
    """A loopback geocoder with no records."""
    return serve(Geocoder())
