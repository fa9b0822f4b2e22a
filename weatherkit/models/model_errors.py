"""Converts a failed model call to a `ModelError`: an error code and a message for the user."""

import re

from weatherkit.errors import ModelError, WeatherkitError
from weatherkit.language import Text
from weatherkit.models.config import ModelConfig
from weatherkit.models.error_classification import (
    HTML_TAG,
    classify_error,
    get_provider_message,
    get_retry_after,
    get_status_code,
    is_rejected_upload,
)
from weatherkit.redaction import redact

TRUNCATION_MARKER = "…\n\n"  # between a truncated reply and the error message that follows it

ERROR_MESSAGES = {
    "MESSAGE_TOO_LONG": Text(
        "The message is too long ({length:,} characters; the limit is {limit:,}); shorten it.",
        "消息太长（{length:,} 个字符，上限 {limit:,}），请缩短后再发。",
    ),
    "CONTEXT_TOO_LONG": Text(
        "This question and its results are more than the model can read at once ({detail}); "
        "ask for less, or change MODEL.",
        "这个问题及其结果超出了模型一次能读取的长度（{detail}），请缩小问题范围，或更换 MODEL。",
    ),
    "FILE_REFUSED": Text(
        "The model cannot take {files} ({detail}); ask without it, or change MODEL.",
        "模型无法处理 {files}（{detail}），请去掉附件再问，或更换 MODEL。",
    ),
    "BAD_KEY": Text(
        "The model provider refused the key (HTTP {status}); check {key_setting}.",
        "模型服务拒绝了密钥（HTTP {status}），请检查 {key_setting}。",
    ),
    "ACCESS_DENIED": Text(
        "The model provider denied access ({detail}); check what {key_setting} may use, "
        "or change MODEL.",
        "模型服务拒绝访问（{detail}），请检查 {key_setting} 的权限，或更换 MODEL。",
    ),
    "UNSUPPORTED_REGION": Text(
        "The model provider does not serve your country or region; change MODEL.",
        "模型服务不向你所在的国家或地区提供服务，请更换 MODEL。",
    ),
    "MODEL_NOT_FOUND": Text(
        "The provider does not have {model} (it may be retired); set MODEL to a current one.",
        "模型服务上没有 {model}（可能已下线），请把 MODEL 设为现有的模型。",
    ),
    "MODEL_LOAD_FAILED": Text(
        "The provider could not run {model} ({detail}); fix that, or change MODEL.",
        "模型服务无法运行 {model}（{detail}），请排除该问题，或更换 MODEL。",
    ),
    "QUOTA_EXHAUSTED": Text(
        "The quota or the credit of {key_setting} is used up ({detail}); raise it, "
        "wait for it to renew, or change MODEL.",
        "{key_setting} 的配额或余额已用完（{detail}），请提高额度、等待恢复或更换 MODEL。",
    ),
    "RATE_LIMITED": Text(
        "The model's rate limit or quota was reached; ask again in {retry_after:.0f} s, "
        "or change MODEL.",
        "已达到模型的频率或配额限制，请 {retry_after:.0f} 秒后再问，或更换 MODEL。",
    ),
    "HOST_ERROR": Text(
        "The model provider is failing or overloaded ({status_and_detail}); ask later, "
        "or change MODEL.",
        "模型服务故障或过载（{status_and_detail}），请稍后再问，或更换 MODEL。",
    ),
    "UNREACHABLE": Text(
        "The model provider cannot be reached; check the network and {endpoint_setting}.",
        "无法连接模型服务，请检查网络和 {endpoint_setting}。",
    ),
    "WEB_PAGE": Text(
        "A web page came in place of the model's reply; sign in to this network, or check "
        "{endpoint_setting} and MODEL.",
        "收到的是网页而不是模型的回复，请先登录当前网络，或检查 {endpoint_setting} 和 MODEL。",
    ),
    "TIMEOUT": Text(
        "The model did not answer in time; ask again, or raise MODEL_TIMEOUT.",
        "模型响应超时，请重试，或调大 MODEL_TIMEOUT。",
    ),
    "MODEL_FAILED": Text(
        "The model call failed ({detail}); check MODEL and {endpoint_setting}.",
        "模型调用失败（{detail}），请检查 MODEL 和 {endpoint_setting}。",
    ),
    "BLOCKED": Text(
        "The model provider blocked this request ({detail}); reword it, or change MODEL.",
        "模型服务拦截了这个请求（{detail}），请换个说法，或更换 MODEL。",
    ),
    "MALFORMED_FUNCTION_CALL": Text(
        "The model sent a broken tool call; ask again, or change MODEL.",
        "模型发出的工具调用不完整，请重试，或更换 MODEL。",
    ),
    "MAX_TOKENS": Text(
        "{start}The model's reply was cut off at its length limit; ask for less, or change MODEL.",
        "{start}模型的回复因长度限制被截断，请缩小问题范围，或更换 MODEL。",
    ),
    "INTERRUPTED": Text(
        "The model's reply broke off before its end; ask again, or change MODEL.",
        "模型的回复中途中断，请重试，或更换 MODEL。",
    ),
    "TOO_MANY_CALLS": Text(
        "The model kept calling tools and was stopped; ask again, or change MODEL.",
        "模型反复调用工具而不作答，已被中止；请重试，或更换 MODEL。",
    ),
    "EMPTY_REPLY": Text(
        "The model sent an empty reply ({detail}); ask again, or change MODEL.",
        "模型返回了空回复（{detail}），请重试，或更换 MODEL。",
    ),
}
NOT_AT_CUSTOM_ENDPOINT = Text(
    "The provider has no such model; check OPENAI_API_BASE and MODEL, and if the provider lists "
    "the model as {model}, set MODEL=openai/{model}",
    "模型服务上没有这个模型，请检查 OPENAI_API_BASE 和 MODEL；如果它在该服务上叫 {model}，"
    "请设置 MODEL=openai/{model}",
)
UPLOADS_UNSUPPORTED = Text("its provider takes no documents", "模型服务不接收文档")
MAX_DETAIL_CHARACTERS = 200
# A model that `pick_model()` did not build, and the text that replaces each of its empty fields.
UNKNOWN_MODEL = ModelConfig("litellm", model="", reason="")
UNNAMED_MODEL = Text("the requested model", "所请求的模型")
UNNAMED_KEY = Text("the API key", "API 密钥")
UNNAMED_ENDPOINT = Text("the API address", "API 地址")


def make_model_error(code: str, **values: object) -> ModelError:
    """Return the error for `code`. `values` fill the fields of its message in `ERROR_MESSAGES`."""
    return ModelError(code, ERROR_MESSAGES[code], **values)


def make_truncation_error(partial_reply: str) -> ModelError:
    """Return the error for a reply that reached its token limit after the text `partial_reply`."""
    start = partial_reply and partial_reply + TRUNCATION_MARKER
    error = make_model_error("MAX_TOKENS", start=start)
    error.partial_reply = partial_reply
    return error


def check_message_length(text: str, limit: int) -> None:
    """Raise ModelError if `text` has more than `limit` characters."""
    if len(text) > limit:
        raise make_model_error("MESSAGE_TOO_LONG", length=len(text), limit=limit)


def to_model_error(error: Exception, config: ModelConfig = UNKNOWN_MODEL) -> ModelError:
    """Convert an exception from google-genai, LiteLLM or the settings. API keys are redacted."""
    if isinstance(error, ModelError):
        return error
    if isinstance(error, WeatherkitError):
        return ModelError("BAD_SETTING", error.text, **error.values)
    code, status = classify_error(error), get_status_code(error)
    message = redact(get_provider_message(error))
    if is_rejected_upload(error):
        message = UPLOADS_UNSUPPORTED()
    elif HTML_TAG.search(message):
        message = ""
    detail, label = _shorten_message(message), f"HTTP {status}" if status else type(error).__name__
    values = {
        "status": status,
        "detail": detail or label,
        "status_and_detail": f"{label}: {detail}" if detail else label,
        "retry_after": get_retry_after(error) or 60,
        "model": config.model or UNNAMED_MODEL,
        "location": config.location,
        "key_setting": config.key_setting or UNNAMED_KEY,
        "endpoint_setting": config.endpoint_setting or UNNAMED_ENDPOINT,
    }
    text = None
    for rule in config.profile.error_rules:
        if match := re.search(rule.pattern, f"{code}: {message}", re.S):
            code, text, values = rule.code, rule.text, values | match.groupdict()
            break
    if not text and code == "MODEL_NOT_FOUND" and config.has_custom_endpoint:
        text = NOT_AT_CUSTOM_ENDPOINT
    model_error = ModelError(code, text or ERROR_MESSAGES[code], **values)
    vars(model_error)["status_code"] = status or None  # ADK's FallbackModel reads this
    return model_error


def _shorten_message(message: str) -> str:
    """Return `message` as one short line. It is cut by characters, since Chinese has no spaces."""
    line = " ".join(message[: MAX_DETAIL_CHARACTERS * 5].split()).rstrip(".。")
    return line if len(line) <= MAX_DETAIL_CHARACTERS else f"{line[:MAX_DETAIL_CHARACTERS]}…"
