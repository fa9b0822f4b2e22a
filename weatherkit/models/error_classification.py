"""Extracts the error code, HTTP status and provider message from a client library's exception."""

import json
import logging
import re
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import aiohttp
import httpx

from weatherkit.language import Text

logger = logging.getLogger(__name__)

# Messages that identify an error better than its HTTP status. The first match decides.
MESSAGE_PATTERNS = {
    "CONTEXT_TOO_LONG": (
        r"context.?(length|window|size)|(prompt|input|request|payload|entity)( is)?.too.(lon|lar)"
        r"|input (token count|length)|prompt length|payload size|model token limit"
        r"|reduce the length|string.(too.long|above.max)|max bytes"
    ),
    "MODEL_FAILED": (  # a file that the model cannot take, which some report as 404 or 500
        r"support\w* (image|audio|video|file)|(image|audio|video) input|multimodal model"
    ),
    "RATE_LIMITED": r"(?<!free )allocated quota exceeded",
    "QUOTA_EXHAUSTED": (
        r"PerDay|per.day|insufficient.(quota|balance)|Arrearage|FreeTierOnly|free allocated quota"
        r"|spend(ing)?.(cap|limit)|credit.balance|credits are depleted|key limit exceeded"
        r"|usage limits|余额不足"
    ),
    "UNSUPPORTED_REGION": r"unsupported.country|location is not supported|in your (region|country)",
    "BLOCKED": (
        r"data_?inspection_?failed|content.(filter|policy|exists risk|management)"
        r"|requires moderation|was flagged"
    ),
    "MODEL_LOAD_FAILED": (  # a local server reports these as HTTP 500, but a retry does not help
        r"requires more (system |gpu )?memory|out of memory|unable to allocate"
        r"|(unable to load|failed to load|error loading)( the)? model"
        r"|runner (process )?(has )?(terminated|exited|unexpectedly stopped)"
    ),
    "BAD_KEY": r"API_KEY_INVALID|API key (not valid|expired|was reported)",
    "MODEL_NOT_FOUND": (
        r"model.not.(found|exist)|model (\S+ )?does not exist|not a valid model|invalid model"
        r"|unknown model|no available channel|无可用渠道"
    ),
}
STATUS_CODES = {
    401: "BAD_KEY",
    402: "QUOTA_EXHAUSTED",
    403: "ACCESS_DENIED",
    404: "MODEL_NOT_FOUND",
    408: "TIMEOUT",
    413: "CONTEXT_TOO_LONG",
    429: "RATE_LIMITED",
}
CONNECTION_ERRORS = (OSError, httpx.TransportError, aiohttp.ClientConnectionError)
UNFINISHED_STREAM = re.compile(r"finish_reason(: error|=abort)|ended before a finish_reason")
HTML_TAG = re.compile(r"<(!doctype|html|head|body|script)\b", re.I)
NOT_A_COMPLETION = Text("its response is not a chat completion", "返回的不是对话结果")
LIBRARY_PREFIX = re.compile(r"^([\w.]+(Error|Exception)\w*( ?[:-] ?)+|LiteLlm\S* )+")
TRACEBACK_HEADER = "Traceback (most recent call last)"  # LiteLLM appends one to some messages
UNPARSED_BODY = "invalid response from LLM"  # LiteLLM reports such a body as HTTP 500
MESSAGE_KEYS = ("error", "errors", "message", "msg", "detail", "base_resp", "status_msg")


class UnexpectedResponseError(Exception):
    """A response with HTTP 200 held the JSON text `body` in place of a completion."""

    def __init__(self, body: str) -> None:
        super().__init__(body)
        self.body = _extract_message(json.loads(body)) or NOT_A_COMPLETION()
        # A gateway's upstream status. A code outside of "error" is the provider's own numbering.
        match = re.search(r'"error":.*"code":\s*([45]\d\d)\b', body, re.S)
        self.status_code = int(match[1]) if match else 200


def classify_error(error: BaseException) -> str:
    """Return the `ModelError` code for `error`."""
    if _is_caused_by(error, TimeoutError, httpx.TimeoutException):
        return "TIMEOUT"
    status, text = get_status_code(error), _get_chain_text(error)
    if _is_caused_by(error, aiohttp.ClientPayloadError) or UNFINISHED_STREAM.search(text):
        return "INTERRUPTED"
    if _is_caused_by(error, *CONNECTION_ERRORS):
        return "UNREACHABLE"
    if (status < 400 or UNPARSED_BODY in text) and HTML_TAG.search(text):
        return "WEB_PAGE"
    if UNPARSED_BODY in text or is_rejected_upload(error):
        return "MODEL_FAILED"
    # A per-minute token limit mentions the prompt's length too, but a later retry succeeds.
    is_transient = status == 429 and "too large" not in text
    for code, pattern in MESSAGE_PATTERNS.items():
        if re.search(pattern, text, re.I) and not (is_transient and code == "CONTEXT_TOO_LONG"):
            return code
    return STATUS_CODES.get(status, "HOST_ERROR" if status >= 500 else "MODEL_FAILED")


def get_status_code(error: BaseException) -> int:
    """Return the HTTP status of the root cause, or 0. LiteLLM wraps unknown errors as 500."""
    for cause in reversed(_get_causes(error)):
        status = getattr(cause, "status_code", None) or getattr(cause, "code", None)
        if isinstance(status, int) and type(cause).__name__ != "APIConnectionError":
            return status
    return 0


def is_rejected_upload(error: BaseException) -> bool:
    """Return whether the endpoint lacks /files, where ADK uploads a document before the request."""
    requests = (getattr(cause, "request", None) for cause in _get_causes(error))
    urls = (str(getattr(request, "url", "")) for request in requests)
    return get_status_code(error) in (404, 405, 501) and any(url.endswith("/files") for url in urls)


def get_provider_message(error: BaseException) -> str:
    """Return the provider's own words in `error`, or else the exception's message, or ""."""
    causes = _get_causes(error)
    for cause in reversed(causes):
        with suppress(ValueError, TypeError):
            body = getattr(cause, "body", None) or json.loads(getattr(cause, "message", ""))
            if message := _extract_message(body):
                return message
    message = str(getattr(error, "message", None) or error)
    if UNPARSED_BODY in message:
        return NOT_A_COMPLETION()
    for cause in (cause for cause in causes if str(cause) in message):
        if isinstance(cause, json.JSONDecodeError):
            return cause.doc.strip() or NOT_A_COMPLETION()
        if isinstance(cause, AttributeError | TypeError):  # its text means nothing to a user
            logger.info("A model client failed", exc_info=error)
            return ""
    return LIBRARY_PREFIX.sub("", message.partition(TRACEBACK_HEADER)[0])


def get_retry_after(error: BaseException) -> float:
    """Return the delay in seconds that the provider requested, or 0. Neither library reads it."""
    for cause in _get_causes(error):
        headers = getattr(getattr(cause, "response", None), "headers", {})
        body_match = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", str(cause))
        header_match = re.fullmatch(r"(\d+(?:\.\d+)?)", headers.get("retry-after", ""))
        if match := body_match or header_match:
            return float(match[1])
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(mktime_tz(date) - time.time(), 0)
    return 0


def _extract_message(body: object) -> str:
    """Return the text under "error", "message" or "detail" in `body`, or an empty string."""
    if isinstance(body, dict):
        body = [body.get(key) for key in MESSAGE_KEYS]
    if isinstance(body, list):
        return next(filter(None, map(_extract_message, body)), "")
    return body if isinstance(body, str) else ""


def _get_chain_text(error: BaseException) -> str:
    """Return the text of every cause, including the document that a JSON parser rejected."""
    return " ".join(f"{cause} {getattr(cause, 'doc', '')}" for cause in _get_causes(error))


def _is_caused_by(error: BaseException, *error_types: type[BaseException]) -> bool:
    """Return whether `error` or any of its causes is one of `error_types`."""
    return any(isinstance(cause, error_types) for cause in _get_causes(error))


def _get_causes(error: BaseException | None) -> list[BaseException]:
    """Return `error` and its chain of causes, outermost first."""
    causes = []
    while error and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    return causes
