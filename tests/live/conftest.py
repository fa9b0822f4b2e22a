"""The live checks use the developer's own settings, and may connect to any address."""

import os

import pytest
import requests

from tests.offline import sitecustomize
from tests.shared import ROOT
from weatherkit import settings


@pytest.fixture(autouse=True)
def clean_settings(tmp_path, monkeypatch):
    """Load the checkout's `.env` and allow any address, for the duration of a test."""
    before = dict(os.environ)
    settings.load_env(ROOT)
    monkeypatch.setattr(sitecustomize, "enabled", False)
    monkeypatch.chdir(tmp_path)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def require_reachable():
    """Return a function that skips the test unless a URL responds, with any status."""

    def skip_if_unreachable(url):
        try:
            requests.head(url, timeout=10)
        except requests.RequestException as error:
            pytest.skip(f"{url} cannot be reached ({type(error).__name__})")

    return skip_if_unreachable
