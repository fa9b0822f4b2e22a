"""Tests for the write_file tool."""

import asyncio
import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weatherkit.errors import ToolError
from weatherkit.tools import files, write_file


def run_write_file(*arguments):
    return asyncio.run(write_file(*arguments))


@pytest.mark.parametrize(
    ("filename", "name"),
    [
        (None, "res.md"),
        (" ", "res.md"),
        ("北京天气", "北京天气.md"),
        (" Notes.TXT ", "Notes.TXT"),
        ("2027.01.02", "2027.01.02.md"),
        ("console.md", "console.md"),
    ],
)
def test_valid_filename_is_saved_as_utf8(filename, name):
    assert run_write_file("晴 25°C\n", filename)["filename"] == name
    assert [(path.name, path.read_bytes()) for path in Path("reports").iterdir()] == [
        (name, "晴 25°C\n".encode())
    ]


@pytest.mark.parametrize(
    "name",
    [
        *("../x.md", "/tmp/x.md", "a/b.md", "a\\b.md", "C:x.md", "..", ".env", ".hidden.md"),
        *("x.py", "x.md.exe", "x.", "CON", "nul.txt", "Com1.md", "aux .md", "a\0.md", "长" * 80),
    ],
)
def test_invalid_filename_is_rejected(name):
    assert ".md" in run_write_file("text", name)["error_message"]
    assert list(Path().iterdir()) == []


def test_existing_filename_gets_numeric_suffix():
    os.environ["REPORTS_DIR"] = "out/deep"
    assert [run_write_file(text)["filename"] for text in "abc"] == [
        "res.md",
        "res-2.md",
        "res-3.md",
    ]
    assert Path("out/deep/res.md").read_text() == "a"


def test_symlink_outside_directory_is_rejected():
    Path("reports").mkdir()
    Path("reports/res.md").symlink_to(Path("outside.md").resolve())
    assert "link" in run_write_file("text")["error_message"]
    assert not Path("outside.md").exists()


def test_size_limit_counts_bytes():
    assert run_write_file("x" * files.MAX_BYTES)["status"] == "success"
    assert "1 MB" in run_write_file("晴" * 400_000)["error_message"]


def test_unwritable_directory_error_names_setting():
    Path("reports").write_text("a file")
    assert "REPORTS_DIR" in run_write_file("text")["error_message"]


def test_concurrent_writes_create_complete_files():
    texts = [f"{number} " * 20_000 for number in range(50)]
    with ThreadPoolExecutor(50) as executor:
        list(executor.map(run_write_file, texts))
    assert sorted(path.read_text() for path in Path("reports").iterdir()) == sorted(texts)


def test_killed_writer_leaves_no_partial_report():
    # The kernel kills the writer when its file reaches 100 kB, as abruptly as kill -9 would.
    pytest.importorskip("resource")
    writer = """
import resource, signal
from weatherkit.tools import files
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
files.save_report("x" * 1_000_000, "res.md")
"""
    assert subprocess.run([sys.executable, "-c", writer]).returncode < 0
    assert [path.name[:7] for path in Path("reports").iterdir()] == [".draft-"]
    assert run_write_file("whole")["filename"] == "res.md"


@given(st.text() | st.text("./\\: mdtxconCON1\ud800"))
def test_arbitrary_filename_is_safe_or_rejected(filename):
    try:
        name = files.validate_filename(filename)
    except ToolError as error:
        assert "plain file name" in str(error)
    else:
        assert Path(name).name == name
        assert Path(name).suffix.lower() in (".md", ".txt")
        assert not name.startswith(".")


@pytest.mark.parametrize("code", [errno.EPERM, errno.EOPNOTSUPP, errno.EINVAL])
def test_filesystem_without_hard_links_does_not_overwrite(monkeypatch, code):
    def raise_os_error(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "link", raise_os_error)
    run_write_file("one"), run_write_file("two")
    saved = {path.name: path.read_text() for path in Path("reports").iterdir()}
    assert saved == {"res.md": "one", "res-2.md": "two"}
