"""Phrases that parse as a date or a time, but rarely are one when extracted from a message."""

import re

PREFIX = r"(?:(?:the|in|on|at|for|of|to|that|forecast) |[的个在那]|天气)*"
SUFFIX = r"(?: weather| time| forecast| conditions|[的个吗呢吧]|天气|预报)*"
AMBIGUOUS_WORDS = (
    r"\D",  # any single character
    r"(?!五一|十一)[一二三四五六七八九十]+",  # a numeral that is not a holiday's name
    "may|mar|march|apr|sun|sat|wed|eve|days?|month|year|first|second|third|one|two",
    "this|present|current|none|null|breakfast|lunch|dinner|sunrise|sunset",
    "日出|日落|下班|一点|宜家|星期|礼拜",
)
AMOUNT = r"[1-9]\d\d+"
TRUNCATED_PHRASE = r".*(?: the| a| in| on| at| for| of| from| over| about|的天)"

FALSE_POSITIVE = re.compile(
    rf"{PREFIX}(?:{'|'.join(AMBIGUOUS_WORDS)}){SUFFIX}|{AMOUNT}|{TRUNCATED_PHRASE}", re.I
)
