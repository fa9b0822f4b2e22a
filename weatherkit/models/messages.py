"""Normalizes a request's messages so that every provider accepts them."""

import itertools
import mimetypes
import re
from collections import defaultdict, deque
from contextlib import suppress

from google.genai import types

from weatherkit.compat import is_relayed_message
from weatherkit.errors import ModelError
from weatherkit.language import Text

MAX_ARGUMENT_CHARACTERS = 400_000  # more than a model writes, unless it is stuck in a loop
# Browsers report a TypeScript file as video/mp2t.
MEDIA_TYPE = re.compile(r"image/(?!svg)|audio/|video/(?!mp2t)|application/pdf", re.I)
TEXT_TYPE = re.compile(r"text/|[\w./-]*[/+-](json|xml|yaml|toml|sql|sh|javascript)\b(?![.-])", re.I)

NOT_UTF8 = Text(
    "The model cannot read {name}, which is not UTF-8 text; save it as UTF-8 and attach it again.",
    "{name} 不是 UTF-8 文本，模型无法读取，请另存为 UTF-8 后重新上传。",
)
UNNAMED_FILE = Text("the attached {mime_type} file", "所附的 {mime_type} 文件")
OMITTED_FILE_NOTE = b"[An attached file was omitted because it is not UTF-8 text.]"


def normalize_messages(contents: list[types.Content], requires_call_ids: bool) -> None:
    """Fix the file types, oversized arguments and call ids in `contents`, in place.

    The objects inside a part are shared with the stored session, so they are replaced, not mutated.

    Raises:
        ModelError: The latest user message has a text file that is not UTF-8.
    """
    latest = next(filter(is_user_message, reversed(contents)), None)
    for message in contents:
        for part in message.parts or []:
            if part.part_metadata is not None:
                part.part_metadata = None  # set by the embedded model; rejected on Vertex AI
            if part.inline_data:
                part.inline_data = _normalize_file(part.inline_data, is_new=message is latest)
            if call := part.function_call:
                arguments = {
                    name: _truncate_argument(value) for name, value in (call.args or {}).items()
                }
                part.function_call = call.model_copy(update={"args": arguments})
    _assign_unique_call_ids(contents, requires_call_ids)


def is_user_message(content: types.Content | None) -> bool:
    """Return whether `content` has the user role and is neither tool results nor relayed."""
    if not (content and content.parts) or content.role == "model":
        return False
    has_results = any(part.function_response for part in content.parts)
    return not (has_results or is_relayed_message(content))


def get_file_name(file: types.Blob | types.FileData) -> str:
    """Return the name of `file` for an error message, or a description if it has none."""
    return file.display_name or UNNAMED_FILE(mime_type=file.mime_type or "")


def _assign_unique_call_ids(contents: list[types.Content], requires_call_ids: bool) -> None:
    """Give each call and its result a unique id, in place.

    Some providers give every call the same id, some give none, and others reject both.
    """
    new_ids = (f"call{number:05}" for number in itertools.count())  # Mistral needs 9 characters
    used_ids: set[str | None] = set()
    pending: dict[str | None, deque[str | None]] = defaultdict(deque)  # original id -> new ids
    for content in contents:
        calls = [part.function_call for part in content.parts or [] if part.function_call]
        if calls:
            pending.clear()
        for call in calls:
            original_id = call.id
            while call.id in used_ids if call.id else requires_call_ids:
                call.id = next(new_ids)
            used_ids.add(call.id)
            pending[original_id].append(call.id)
        for part in content.parts or []:
            if (result := part.function_response) and pending[result.id]:
                new_id = pending[result.id].popleft()
                part.function_response = result.model_copy(update={"id": new_id})


def _normalize_file(file: types.Blob, is_new: bool) -> types.Blob:
    """Relabel UTF-8 data as text/plain: ADK reads only text/*, and browsers use many types."""
    if MEDIA_TYPE.match(file.mime_type or ""):
        return file
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := (file.data or b"").decode("utf-8-sig")):
            return file.model_copy(update={"mime_type": "text/plain", "data": text.encode()})
    type_by_name, _ = mimetypes.guess_type(file.display_name or "")
    if not (TEXT_TYPE.match(file.mime_type or "") or TEXT_TYPE.match(type_by_name or "")):
        return file
    if is_new:
        raise ModelError("FILE_REFUSED", NOT_UTF8, name=get_file_name(file))
    # Raising for a file in an earlier message would fail every later turn.
    return file.model_copy(update={"mime_type": "text/plain", "data": OMITTED_FILE_NOTE})


def _truncate_argument(value: object) -> object:
    """Return the argument `value`, or its start if it exceeds MAX_ARGUMENT_CHARACTERS."""
    text = str(value)
    if len(text) > MAX_ARGUMENT_CHARACTERS:
        return f"{text[:200]}… ({len(text):,} characters)"
    return value
