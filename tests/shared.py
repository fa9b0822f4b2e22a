"""Third-party data, read in place from ../shared. Tests that need it are skipped without it."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def read_shared_file(name):
    """Return the text of ../shared/`name`, or skip the test if it is absent."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is third-party data and is not in this repository")
    return path.read_text(encoding="utf-8")


def load_recorded_reply(name):
    """Return the parsed body of the recorded response `name`."""
    return json.loads(read_shared_file(f"replies/{name}.json"))


def load_cases(name):
    """Return the rows of the labelled case file `name`."""
    return [json.loads(line) for line in read_shared_file(f"cases/{name}.jsonl").splitlines()]
