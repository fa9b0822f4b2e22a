"""Convert the weather services' failures to errors that name the cause."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from weatherkit.errors import ToolError
from weatherkit.http import client
from weatherkit.language import Text

MAX_REASON_CHARS = 200
NO_REASON = "no reason given"
QUOTA_REASON = re.compile(r"quota|limit exceeded|exceeded .*limit", re.IGNORECASE)
LOCATION_REASON = re.compile(r"latitude|longitude|timezone|location|city", re.IGNORECASE)

RATE_LIMITED = Text(
    "{service}'s request limit has been reached. Try again {delay}.",
    "已达到 {service} 的请求次数上限。请{delay}再试。",
)
DEFAULT_RETRY_DELAY = Text("in a minute", "一分钟后")
RETRY_DELAYS = {"Hourly": Text("in an hour", "一小时后"), "Daily": Text("tomorrow", "明天")}
OVER_QUOTA = Text(
    "{service}'s quota is used up (HTTP {status}: {reason}). Wait for it to reset, or raise it.",
    "{service} 的配额已用完（HTTP {status}：{reason}）。请等待配额重置，或提高配额。",
)
UNAVAILABLE = Text(
    "{service} is overloaded or down (HTTP {status}). Try again in a few minutes.",
    "{service} 过载或发生故障（HTTP {status}）。请过几分钟再试。",
)
REJECTED = Text(
    "{service} refused the request (HTTP {status}: {reason}).",
    "{service} 拒绝了请求（HTTP {status}：{reason}）。",
)
LOCATION_REJECTED = Text(
    REJECTED.en + " Check the place, or try one nearby.",
    "{service} 拒绝了请求（HTTP {status}：{reason}）。请检查地点，或换一个附近的地点。",
)


def extract_reason(body: object, api_key: str = "") -> str:
    """Return the error message in `body`, without `api_key`: a proxy may quote the URL."""
    fields = body if isinstance(body, dict) else {}
    reason = str(fields.get("reason") or fields.get("message") or fields.get("detail") or NO_REASON)
    return (reason.replace(api_key, "***") if api_key else reason)[:MAX_REASON_CHARS]


def make_http_error(service: str, status: int, reason: str) -> ToolError:
    """Return the error for a response with an unsuccessful `status`."""
    if status == 429 and not re.search("quota|monthly", reason, re.IGNORECASE):
        delay = RETRY_DELAYS.get(reason.partition(" ")[0], DEFAULT_RETRY_DELAY)
        return ToolError(RATE_LIMITED, service=service, delay=delay)
    if status >= 500:
        message = UNAVAILABLE
    elif status == 429 or QUOTA_REASON.search(reason):
        message = OVER_QUOTA
    elif status in (400, 404) and LOCATION_REASON.search(reason):
        message = LOCATION_REJECTED
    else:
        message = REJECTED
    return ToolError(message, service=service, status=status, reason=reason)


@contextmanager
def convert_parse_errors(service: str) -> Iterator[None]:
    """Raise ToolError if the enclosed code fails on valid JSON with an unexpected structure."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise ToolError(client.INVALID_RESPONSE, service=service, status=200) from None
