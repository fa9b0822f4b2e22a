"""Reads and validates environment variables on demand. docs/configuration.md lists them."""

import os
import re
import unicodedata
from pathlib import Path
from typing import Literal

from dotenv import load_dotenv
from dotenv.parser import parse_stream

from weatherkit.errors import SettingError
from weatherkit.language import Text
from weatherkit.turn import this_turn

WRONG_VALUE = Text(
    "{name} is set to {value!r}; it must be {accepted}.",
    "{name} 的值是 {value!r}，应为 {accepted}。",
)
ANSWER_MODES = Text("model or direct", "model 或 direct")
EXPECTED_URL = Text(
    "an address that starts with http:// or https://", "以 http:// 或 https:// 开头的地址"
)
EXPECTED_SECONDS = Text("a number of seconds above zero", "大于零的秒数")
INVALID_KEY = Text(
    "{name} holds a space or a character that no key has; paste the key again.",
    "{name} 中含有空格或密钥不会有的字符，请重新粘贴密钥。",
)
UNSUPPORTED_LOCALE = Text(
    "{path} holds characters that this locale lacks; set PYTHONUTF8=1.",
    "{path} 含有当前区域设置不支持的字符，请设置 PYTHONUTF8=1。",
)
NOT_UTF8 = Text(
    "{path} is not UTF-8 text; save it as UTF-8.", "{path} 不是 UTF-8 文本，请另存为 UTF-8。"
)
MALFORMED_LINE = Text(
    "{path}, line {line}, cannot be read; write it as {name}=value.",
    "{path} 第 {line} 行无法读取，请写成 {name}=值（英文等号）。",
)
CONTROL_CHARACTER = Text(
    "{name} holds a tab or a line break. Within double quotes, .env reads \\t and \\n as those; "
    "leave the quotes out.",
    "{name} 中含有制表符或换行符。.env 会把双引号内的 \\t、\\n 读成这类字符，请去掉引号。",
)
# The variable that a line was intended to set, ignoring shell syntax such as `export` or `$env:`.
INTENDED_NAME = re.compile(r"[^\w#]*(?:(?:EXPORT|SETX?|SETENV) +|ENV:)?[^\w#]*([\w.]+)")

# Variable name -> (file, line number). A malformed line is an error only when its variable is
# read, because other programs may share the file.
_malformed_lines: dict[str, tuple[Path, int]] = {}


def find_env(start: Path = Path()) -> Path | None:
    """Return the nearest `.env` in `start` or its parents, as ADK finds it."""
    if is_enabled("ADK_DISABLE_LOAD_DOTENV"):
        return None
    candidates = (directory / ".env" for directory in (start.resolve(), *start.resolve().parents))
    return next(filter(Path.is_file, candidates), None)


def load_env(start: Path = Path()) -> None:
    """Load the nearest `.env` without overriding the environment, or raise `SettingError`."""
    _malformed_lines.clear()
    if not (path := find_env(start)):
        return
    try:
        load_dotenv(path)
    except UnicodeEncodeError:
        raise SettingError(UNSUPPORTED_LOCALE, path=path) from None
    except ValueError:
        raise SettingError(NOT_UTF8, path=path) from None
    with path.open(encoding="utf-8") as file:
        for line in parse_stream(file):
            text, line_number = line.original
            line_number += text[: -len(text.lstrip())].count("\n")  # leading blank lines
            intended = INTENDED_NAME.match(unicodedata.normalize("NFKC", text).upper())
            if intended and (line.key != intended[1] or line.value is None):
                _malformed_lines[intended[1]] = path, line_number
            for name in re.findall(r"\n(\w+)=", text.lstrip()):  # lines inside an unclosed quote
                _malformed_lines[name] = path, line_number


def list_malformed_lines() -> list[str]:
    """Return `path:line` for each `.env` line that does not set the variable that it names."""
    return [f"{path}:{line}" for path, line in _malformed_lines.values()]


def get(name: str, default: str = "") -> str:
    """Return the stripped variable `name`, or `default` if it is empty or unset.

    Raises:
        SettingError: If its `.env` line is malformed or its value has a control character.
    """
    value = os.environ.get(name, "").strip()
    if not value and name in _malformed_lines:
        path, line = _malformed_lines[name]
        raise SettingError(MALFORMED_LINE, path=path, line=line, name=name)
    if re.search(r"[\x00-\x1f]", value):
        raise SettingError(CONTROL_CHARACTER, name=name)
    return value or default


def is_enabled(name: str) -> bool:
    """Return whether the variable `name` is "1" or "true"."""
    return get(name).lower() in ("1", "true")


def get_api_key(name: str) -> str:
    """Return the key in the variable `name`; raise `SettingError` unless it is printable ASCII."""
    if not re.fullmatch(r"[!-~]*", value := get(name)):
        raise SettingError(INVALID_KEY, name=name)
    return value


def get_model_timeout() -> float:
    """Return MODEL_TIMEOUT in seconds; raise `SettingError` unless it is positive."""
    value = get("MODEL_TIMEOUT", "60")
    if not re.fullmatch(r"\d+(\.\d+)?", value) or not float(value):
        raise SettingError(
            WRONG_VALUE, name="MODEL_TIMEOUT", value=value, accepted=EXPECTED_SECONDS
        )
    return float(value)


def get_preference(name: str) -> tuple[str, str]:
    """Return (source, value) of a preference. The state key `user:name` overrides `NAME`."""
    key = f"user:{name.lower()}"
    value = str(this_turn().state.get(key) or "").strip()
    return (key, value) if value else (name, get(name))


def get_answer_mode() -> Literal["model", "direct"]:
    """Return ANSWERS, or raise `SettingError`."""
    match unicodedata.normalize("NFKC", value := get("ANSWERS", "model")).lower():
        case "model":
            return "model"
        case "direct":
            return "direct"
    raise SettingError(WRONG_VALUE, name="ANSWERS", value=value, accepted=ANSWER_MODES)


def get_url(name: str, default: str = "") -> str:
    """Return the HTTP URL in `name` without a trailing slash, or raise `SettingError`."""
    value = get(name, default).rstrip("/")
    if value and not re.fullmatch(
        r"https?://([^\s/\[\]]+|\[[\da-f:]+\](:\d+)?)(/\S*)?", value, re.IGNORECASE
    ):
        raise SettingError(WRONG_VALUE, name=name, value=value, accepted=EXPECTED_URL)
    return value
