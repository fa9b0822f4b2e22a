"""Removes API keys from messages and logs."""

import logging
import os
import re
import traceback
from contextlib import suppress
from typing import Any

# Many services take their key as a query parameter, and urllib3 logs URLs.
KEY_IN_URL = re.compile(r"\b(appid|apikey|(?<=[?&])(?:api_key|access_token))=[^&\s\"']+")
MIN_KEY_LENGTH = 8  # a shorter value is a placeholder such as "ollama", which is also a word


def redact(text: str) -> str:
    """Return `text` with `***` for the values of `*_API_KEY` variables and for keys in URLs."""
    for name in os.environ:
        if name.endswith("_API_KEY") and len(key := os.environ[name].strip()) >= MIN_KEY_LENGTH:
            text = text.replace(key, "***")
    return KEY_IN_URL.sub(r"\1=***", text)


def install_log_redaction() -> None:
    """Redact log records on creation: a filter would miss loggers and handlers added later."""
    make_record = logging.getLogRecordFactory()

    def make_redacted_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        with suppress(Exception):  # logging's handlers report a record that cannot be formatted
            text = record.getMessage()
            if record.exc_info:
                text += "\n" + "".join(traceback.format_exception(record.exc_info[1]))
            if (redacted := redact(text)) != text:
                record.msg, record.args, record.exc_info = redacted, (), None
        return record

    logging.setLogRecordFactory(make_redacted_record)
