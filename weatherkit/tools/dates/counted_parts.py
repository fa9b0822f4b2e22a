"""Normalize a count of day parts, such as "3 nights" or 两晚, which is not an hour."""

import re

from weatherkit.tools.dates.patterns import DAY_PART, MONTH, WEEKDAY, RewriteRules, apply_rewrites

COUNT = r"(?<![\d:.#])(?<!\d/)(?<!\d\d-)(?<!at )\b(?:[1-9]\d*|few)"
# The lexer maps 后天 to "in 2 day", which is a date and not a duration.
DAYS_BEFORE = re.compile(r"(?<!in )\b(?P<count>\d+)[ -]day(?: and | , |[ /])$")
DAYS_AFTER = re.compile(r"(?: and | , |[ /])(?P<count>\d+) day\b")

# Insert the token "plural" where a count is evident without a plural suffix.
ENGLISH_COUNTS: RewriteRules = {
    # One morning, a 3-night, for 2 night. "8 evening" and "March 3 night" are not counts.
    rf"(^|\b(?:a|for|next|coming|[lp]ast|day|day and) )(\d+(?=[ -]night)|1)[ -](?={DAY_PART})": (
        r"\1\2 plural "
    ),
}
CHINESE_COUNTS: RewriteRules = {
    # An hour is followed by 点, and a day of the month follows 月, 初 or another such day.
    rf"(?:^|(?<=[a-zA-Z日号前后过,] ))(?<!\d to )(?<!\d and )(?<!\d , )"
    rf"(\d(?: to |-)\d(?= night)|[1-9]\d*|few) (?={DAY_PART})": r"\1 plural ",
}


def extract_counted_part(phrase: str, is_cjk: bool) -> tuple[str, str]:
    """Rewrite "next 3 plural night" to ("next 3 day", "night"). The part is "" without a count.

    Raises ValueError for a count that has no date range, such as "2 weekend nights".
    """
    phrase = apply_rewrites(phrase, CHINESE_COUNTS if is_cjk else ENGLISH_COUNTS)
    if "plural" not in phrase:
        return phrase, ""
    if re.search(rf"(?:^|\b(?:next|[lp]ast|for) ){COUNT} (?:{WEEKDAY}|week\w+) plural", phrase):
        raise ValueError(f"{phrase!r} counts the parts of non-consecutive days")
    match = re.fullmatch(rf"(.*?)({COUNT})[ -](?:plural )+({DAY_PART})(.*)", phrase)
    if not match:
        return _remove_plural_tokens(phrase), ""
    prefix, count, part, suffix = match.groups()
    # "3 days and 2 nights" and 两晚三天 are whole days.
    if days := DAYS_BEFORE.search(prefix) or DAYS_AFTER.match(suffix):
        if count == "few" or abs(int(days["count"]) - int(count)) > 1:
            raise ValueError(f"{count} {part}s do not fit in {days['count']} days")
        phrase = f"{prefix}{suffix}".replace(days[0], f" {days['count']} day ")
        return " ".join(phrase.split()), ""
    if re.search(" (?:,|and) ", suffix):
        raise ValueError(f"{count} {part}s must be the last item of {phrase!r}")
    # A date in front of the count is its start, as in 周五两晚.
    prefix = re.sub(rf"(day|tomorrow|th|[日号]|{MONTH} \d+)(?: ,)? $", r"\1 for ", prefix)
    suffix = re.sub(r"^ from(?! now)", " starting", suffix)
    return _remove_plural_tokens(f"{prefix}{count} day{suffix}"), part


def _remove_plural_tokens(phrase: str) -> str:
    """Return `phrase` without the tokens that mark a plural."""
    return phrase.replace("plural ", "")
