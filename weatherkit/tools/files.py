"""Save a report atomically, without overwriting an existing file."""

import hashlib
import itertools
import os
import re
import tempfile
import unicodedata
from pathlib import Path

from weatherkit import settings
from weatherkit.errors import ToolError
from weatherkit.language import Text

MAX_BYTES = 1024 * 1024
MAX_NAME_BYTES = 200  # file systems allow 255, and a number may be added
FORBIDDEN_IN_NAME = re.compile(
    r'^\.|\.$|[/\\:*?"<>|\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]'
)
WINDOWS_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.I)
EXTENSION = re.compile(r"\.[0-9]*[a-z][a-z0-9]*$", re.I)  # does not match the end of "2027.01.02"

SAVED = Text("Saved to `{path}`.", "已保存到 `{path}`。")
INVALID_FILENAME = Text(
    "{name!r} cannot be used. Give a short, plain file name that ends in .md or .txt, with no "
    "directory, leading dot or device name, such as weather.md.",
    "不能使用文件名 {name!r}。请用以 .md 或 .txt 结尾的简短文件名，不含目录、不以点开头、"
    "也不是设备名，例如 天气.md。",
)
LINK_OUTSIDE_DIRECTORY = Text(
    "{name!r} is a link that leads out of the reports directory. Choose another name.",
    "{name!r} 是指向报告目录之外的链接。请换一个文件名。",
)
EMPTY_CONTENT = Text(
    "There is nothing to save. Give the text to write.", "没有可保存的内容。请提供要写入的文字。"
)
CONTENT_TOO_LARGE = Text(
    "The content is over the 1 MB limit. Shorten it or split it into several files.",
    "内容超过 1 MB 上限。请缩短内容，或分成多个文件。",
)
WRITE_FAILED = Text(
    "Cannot write in {directory} ({reason}). Set REPORTS_DIR to a writable directory.",
    "无法写入 {directory}（{reason}）。请把 REPORTS_DIR 设为可写的目录。",
)


def save_report(content: str, filename: str, user: str = "") -> Path:
    """Write `content` to a new UTF-8 file and return its path, numbered if `filename` exists.

    Raises ToolError for an invalid name, empty or oversized content, or a failed write.
    """
    name = validate_filename(filename)
    data = content.encode(errors="replace")
    if not content.strip():
        raise ToolError(EMPTY_CONTENT)
    if len(data) > MAX_BYTES:
        raise ToolError(CONTENT_TOO_LARGE)
    root = Path(os.path.expanduser(settings.get("REPORTS_DIR", "reports")))  # noqa: PTH111
    path = root / _get_user_directory(user) / name
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise ToolError(LINK_OUTSIDE_DIRECTORY, name=name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return _write_new_file(path, data)
    except OSError as error:
        raise ToolError(WRITE_FAILED, directory=root, reason=error.strerror) from None


def validate_filename(filename: str) -> str:
    """Return `filename` with its default name and extension. Raise ToolError if it is unsafe."""
    name = unicodedata.normalize("NFC", filename.strip()) or "res.md"
    if not FORBIDDEN_IN_NAME.search(name) and not WINDOWS_DEVICE.match(name):
        full_name = name if EXTENSION.search(name) else f"{name}.md"
        if (
            full_name.lower().endswith((".md", ".txt"))
            and len(full_name.encode()) <= MAX_NAME_BYTES
        ):
            return full_name
    raise ToolError(INVALID_FILENAME, name=name[:80])


def _get_user_directory(user: str) -> Path:
    """Return a per-user directory, since a numbered name would reveal another user's files."""
    if not user:
        return Path()
    slug = re.sub(r"[^a-z0-9]+", "-", user.lower())[:32]
    digest = hashlib.sha256(user.encode(errors="backslashreplace")).hexdigest()[:16]
    return Path("users", f"{slug}-{digest}")


def _write_new_file(path: Path, data: bytes) -> Path:
    """Write `data` to a temporary file, then publish it under the first unused name."""
    descriptor, temporary_path = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        target, numbers = path, itertools.count(2)
        while True:
            try:
                _publish_file(temporary_path, target)
                return target
            except FileExistsError:
                target = path.with_stem(f"{path.stem}-{next(numbers)}")
    finally:
        Path(temporary_path).unlink(missing_ok=True)


def _publish_file(temporary_path: str, target: Path) -> None:
    """Make `temporary_path` visible as `target`. Raise FileExistsError if `target` exists."""
    try:
        os.link(temporary_path, target)
    except FileExistsError:
        raise
    except OSError:
        # FAT drives and mounted buckets have no hard links: reserve the name, then replace it.
        target.touch(exist_ok=False)
        Path(temporary_path).replace(target)
