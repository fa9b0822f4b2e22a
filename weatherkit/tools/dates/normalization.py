"""Stage 2: rewrite canonical tokens to a normal form. 3月20号 becomes "march 20th".

The rule groups are defined in the order in which `normalize_date_text` applies them.
"""

import re
from datetime import date

from weatherkit.tools.dates import chinese
from weatherkit.tools.dates.calendar_days import AmbiguousDateError
from weatherkit.tools.dates.clock_times import (
    EXPLICIT_TIME_RULES,
    MOMENT_RULES,
    normalize_bare_hours,
)
from weatherkit.tools.dates.counted_parts import extract_counted_part
from weatherkit.tools.dates.lexer import canonicalize_text
from weatherkit.tools.dates.patterns import (
    ANY_MONTH,
    ANY_YEAR,
    CJK,
    CLOCK,
    DAY_PART,
    DURATION,
    MODIFIER,
    MONTH,
    MONTH_NAMES,
    SEGMENT,
    UNIT,
    WEEKDAY,
    YEAR,
    RewriteRules,
    apply_rewrites,
    expand_year,
    get_month_name,
    reject_match,
)

CONNECTIVE = r"(?: to | and | , )"
TIME = rf"(?:(?:{DAY_PART} )?{CLOCK}(?: {DAY_PART})?|{DAY_PART})"
DAY_NUMBER = rf"(?<![\d:./#])\b(?:[0-2]?\d|3[01])(?:th)?\b(?![:.]\d| {UNIT})"
DAYS_AFTER_MONTH = rf"{DAY_NUMBER}(?:{CONNECTIVE}{DAY_NUMBER}(?! {MONTH}))*"
DAY_NUMBER_LIST = rf"{DAY_NUMBER}(?:{CONNECTIVE}{DAY_NUMBER})*"
WEEKDAY_LIST = rf"(?:{WEEKDAY}(?: {TIME})?{CONNECTIVE}?)+"
NOT_AFTER_UNIT = r"(?<! hour )(?<! day )(?<! week )(?<! month )"
QUANTITY_RANGE = rf"(\d\d?) (?:to|and) (\d\d?) ({UNIT})"
DATE_LIST = rf"{ANY_MONTH} \d+th(?:{CONNECTIVE}(?:{MONTH} )?\d+th)+"


def normalize_date_text(
    text: str, is_moment: bool = False, country: str = "", year: int = 0
) -> str:
    """Return the normal form of `text`, which is empty for filler such as "the weather".

    If `is_moment`, the text is a single clock time: "ten to five" is not a range, and 9.30 is not
    a date. `country` and `year` select the holidays that extend the lexicon.
    Raises ValueError for an unknown token or an invalid month, and AmbiguousDateError for Mar-24.
    """
    is_cjk = bool(CJK.search(text))
    phrase, counted_part = extract_counted_part(canonicalize_text(text, country, year), is_cjk)
    phrase = apply_rewrites(phrase, *(chinese.WORD_ORDER_RULES if is_cjk else [AMBIGUOUS_NUMBERS]))
    if re.fullmatch(r"(?:(?:the|of|on|in|for|at|a)\b ?)*", phrase):
        return ""
    phrase = apply_rewrites(phrase, NUMERIC_DATES, MOMENT_RULES if is_moment else {})
    phrase = apply_rewrites(phrase, *EXPLICIT_TIME_RULES, CONNECTIVES)
    phrase = apply_rewrites(phrase, QUANTITIES, APPROXIMATE_QUANTITIES, DURATIONS, OFFSETS)
    phrase = apply_rewrites(phrase, PERIOD_SELECTORS, STOPWORDS, MONTH_DAY_ORDER)
    phrase = f"{normalize_bare_hours(phrase)} {counted_part}".strip()
    phrase = apply_rewrites(phrase, IMPLICIT_DAYS, REDUNDANT_WORDS, OPEN_RANGES)
    return apply_rewrites(phrase, LIST_SEPARATORS, SHARED_QUALIFIERS)


def _format_iso_date(match: re.Match[str]) -> str:
    """Rewrite a matched numeric year, month and day to "march 20th 2027"."""
    return f" {get_month_name(match['month'])} {int(match['day'])}th {match['year']} "


def _format_month_and_number(match: re.Match[str]) -> str:
    """Format "Mar-24", whose number is a day or, as spreadsheets write it, a year.

    Raises AmbiguousDateError if it can be either.
    """
    month, day, year = match[1], int(match[2]), expand_year(match[2])
    if not 1 <= day <= 31:
        return f"{month} {year}"
    if year <= date.today().year:
        name = month.title()
        raise AmbiguousDateError(f"{name} {day}", f"{name} {year}", r"(?i)[a-z]+\W+\d\d")
    return f"{month} {day}"


def _reject_trailing_year(match: re.Match[str]) -> str:
    """Keep "March 20, 21", but raise ValueError for "March 5, 24", whose 24 can be a year."""
    return match[0] if int(match[2]) == int(match[1]) + 1 else reject_match(match)


def _format_month_first(match: re.Match[str]) -> str:
    """Rewrite a matched month and its days to "march 20th"."""
    days = re.sub(r"(\d+)(?:th)?", lambda number: f"{int(number[1])}th", match["days"] or "")
    return f"{match['month']} {days}" if days else match[0]


def _expand_date_list(match: re.Match[str]) -> str:
    """Copy the shared month and year to each date of a list.

    A smaller day starts a new month, and an earlier month a new year, so neither is copied there.
    """
    lunar, year = match[2] or "", match[1] or match[4] or ""
    months = [MONTH_NAMES.index(name) for name in re.findall(MONTH, match[3])]
    if months != sorted(months):
        return match[0]
    output, month, previous_day = "", "", 0
    for connective, own_month, day in re.findall(
        rf"({CONNECTIVE})?(?:({ANY_MONTH}) )?(\d+)th", match[3]
    ):
        month, previous_day = own_month or (month if int(day) > previous_day else ""), int(day)
        output += f"{connective}{lunar}{month} {day}th {year if month else ''}"
    return output


# Reject numbers that a later rule would take for a year, a day of the month or an hour.
AMBIGUOUS_NUMBERS: RewriteRules = {
    # "Tomorrow 1930" is more likely a time.
    rf"(?:today|tomorrow|yesterday) {YEAR}(?![-/. ]\d)|^{YEAR} (?:today|tomorrow)": reject_match,
    rf"^(?:on )?(?:the )?[1-3] ?(?:st|nd|rd|th) (?:day|{DAY_PART})$": reject_match,  # of a trip
    r"^(?:on )?(?:day \d|night \d+$)": reject_match,  # day 2 morning, night 2
    rf"(?<!\d) and \d+ {UNIT}$|^-": reject_match,  # Friday and 2 more days; -1 day
    r"\bfor \d\d?$": reject_match,  # tomorrow for 2
    rf"^(?:on )?{MONTH} (\d\d?)(?: ?(?:st|nd|rd|th))? , (\d\d)$": _reject_trailing_year,
}

NUMERIC_DATES: RewriteRules = {
    r"(?<=\d) (?:st|nd|rd|th)\b": "th",
    r"(?<=\d) t (?=\d)|(?<!\d)\.|\.(?!\d)": " ",  # the T of an ISO time; full stops
    # After an ISO date, 10:30 is on the 24-hour clock.
    r"(\d{4}-\d\d-\d\d 1([012]):\d\d)(?::\d\d)?(?![:.\d]| [ap]m)": (
        lambda match: f"{match[1]} {'pm' if match[2] == '2' else 'am'}"
    ),
    # 2027-03-20, 2027/3/20
    r"\b(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)\b": _format_iso_date,
    # 20270320
    r"\b(?P<year>\d{4})( ?)(?P<month>[01]\d)\2(?P<day>[0-3]\d)\b(?!:)": _format_iso_date,
    # 1998-07, 7/1998, 12-Jul-1998, 12-Jul-98, Jul-98, Jul-4
    rf"^({YEAR})[-/.](\d\d?)$": lambda match: f"{get_month_name(match[2])} {match[1]}",
    rf"^(\d\d?)[-/.]({YEAR})$": lambda match: f"{get_month_name(match[1])} {match[2]}",
    rf"^(\d\d?)[-/]({MONTH})(?:[-/](?={YEAR})|$)": r"\1 \2 ",
    rf"^(\d\d?)([-/])({MONTH})\2(\d\d)$": lambda match: (
        f"{match[1]} {match[3]} {expand_year(match[4])}"
    ),
    rf"^(?:in |for )?({MONTH})[-/](\d\d)$": _format_month_and_number,
    rf"^({MONTH})[-/](?=\d)": r"\1 ",
}

CONNECTIVES: RewriteRules = {
    rf"(?<=\d)-(?={UNIT})": " ",  # 7-day
    # Without a unit, 4-22 is a date.
    r"^(?:on )?\d\d?-\d\d?(?:-\d+)?$": lambda match: match[0].replace("-", "/"),
    r"(?<=\d{4}) ?/|-": " to ",  # 2027-03-20/2027-03-22, Mon-Fri
    r"(?<!\d)/|/(?!\d)": " and ",  # Sat/Sun
    # These prepositions mark small numbers as hours: between 2 and 4, before 8.
    r"^(?:between|from) (1[0-2]|\d) (?:and|to) (1[0-2]|\d)$": r"\1:00 to \2:00",
    r"^(before|after) (1[0-2]|\d)$": r"\1 \2:00",
    r"\bbetween (.+?) (?:and|to)\b": r"\1 to",
    r"(?:, )+(?=,|and|$)|^,| ,$": "",  # empty list items
}

# Normalize to a number and a unit.
QUANTITIES: RewriteRules = {
    r"\b(?:a |1 )?fortnight": "2 week",
    r"\b(?:a )?half (?:a )?hour|\b1/2 hour": "30 minute",
    r"\b(?:a )?quarter (?:of )?(?:a )?hour": "15 minute",
    rf"\ba (?={UNIT})": "1 ",
    r"(\d+) (?:and 30 minute|hour and a half)": r"\1.5 hour",
    r"(\d+) hour (?:and )?(\d+) minute": lambda match: (
        f"{60 * int(match[1]) + int(match[2])} minute"
    ),
}

# "In 2 or 3 days" and "2 or 3 days ago" are ranges. In "the next 2 or 3 days", the maximum applies.
APPROXIMATE_QUANTITIES: RewriteRules = {
    rf"\b(\d) ({UNIT}) and (\d)(?=$| ago| later| from)": r"\1 to \3 \2",  # a day or two
    r"(?<=^in )few day|^few day(?= ago| later| from now)": "2 to 5 day",
    rf"^({QUANTITY_RANGE}) (?:later|from now)": r"in \1",  # 2 or 3 days later
    rf"^in {QUANTITY_RANGE}": r"in \1 \3 to in \2 \3",
    rf"^{QUANTITY_RANGE} ago": r"\2 \3 ago to \1 \3 ago",
    rf"(?:^|(?<=next )|(?<=coming )|(?<=[lp]ast )|(?<=for )){QUANTITY_RANGE}": r"\2 \3",
}

# Normalize to "next 3 day", "past 3 day" or "3 day starting friday".
DURATIONS: RewriteRules = {
    # "The next week" is seven days, unlike "next week".
    r"\bthe (next|last|past) (?=week$)|\b(next|coming|last|past) (?=hour|minute)": r"\1\2 1 ",
    r"^(?:in )?(?:the last|(?:the )?past) (?=week$|month$)": "past 1 ",  # the last week
    # "The 3 days before Easter" are a range, unlike "3 days before Easter".
    r"^(?:in |for )?the (\d+) day before\b": r"\1 day starting \1 day before",
    r"^(?:in |for )?the (\d+) day after\b": r"\1 day starting 1 day after",
    # Friday for 3 days
    rf"^((?:(?!{CONNECTIVE}).)*(?:day|tomorrow|\dth|{MONTH} \d+|{YEAR})) for (\d+ (?:day|week))$": (
        r"\2 starting \1"
    ),
    # in the next 3 days
    rf"\b(?:in )?(?:the )?(?:next|coming) (?:the next |coming )?(?={DURATION})": "next ",
    rf"\b(?:in )?(?:the )?(?:last|past) (?={DURATION})": "past ",
    rf"^(?:for (?:next )?|next )({DURATION}) from\b": r"\1 starting",  # for 3 days from Friday
}

# Normalize to "3 day after today" or "1 week before friday".
OFFSETS: RewriteRules = {
    rf"({UNIT}) (?:from|later)\b": r"\1 after",  # 3 days from Friday
    rf"^(\d week) (?=on {WEEKDAY}|today|tomorrow)": r"\1 after ",  # a week on Friday
    rf"^({WEEKDAY}) week$": r"1 week after \1",  # Friday week
    rf"({UNIT}) earlier\b": r"\1 before",
    # in 3 days
    rf"\b(?:in|after) ({DURATION})(?: after now| (?:after )?today)?": r"\1 after today",
    rf"({UNIT}) ago (?=tomorrow|yesterday)": r"\1 before ",
    rf"({UNIT}) ago(?: today)?": r"\1 before today",
    # The next morning, the night before, the day after, this time last week
    rf"(?<!day after )\bnext (?={DAY_PART})": "1 day after ",
    rf"({DAY_PART}) (after|before)(?=$| [A-Z])": r"\1 1 day \2",
    r"(?<!\d )(?<!few )\b(?=day (?:after|before))": "1 ",
    r"^(?:today|now) (next|last) (week|month)$": r"\1 \2 today",  # this time next week
    r"^next (week|month) (?:today|now)$": r"1 \1 after today",
    r"^last (week|month) (?:today|now)$": r"1 \1 before today",
}

PERIOD_SELECTORS: RewriteRules = {
    # The first Friday of July becomes "july #1 friday".
    rf"\b(?:(\d)th|last) (day|week|weekend|{WEEKDAY}) (?:of|in) (?:the )?({ANY_MONTH}|month)": (
        lambda match: f"{match[3]} #{match[1] or 'last'} {match[2]}"
    ),
    r"\b(week|weekend) of\b": r"\1 around",  # the week of March 10
    r"([^,]*[A-Z]) (week|weekend|break)\b(?! \w+day)": r"\2 around \1",  # Easter weekend
    # the end of the month
    rf"\b({SEGMENT}) (?:of |in )?the (?=week|month)|^the (?=month)": r"\1 this ",
    rf"^({WEEKDAY}) (1[3-9]|2\d|3[01])$": r"\1 \2th",  # too large for an hour
    r"\b(?:the|on) (\d\d?)(?=$| to | and )": r"\1th",  # on the 20
}

# No later rule depends on articles or prepositions.
STOPWORDS: RewriteRules = {
    rf"\b(?:the|of|on|in|for|at|from|a)\b|(?<=\dth) day\b|, (?={YEAR})": " ",
}

# Normalize to "march 20th". In "20 March 9", the leading number is the day.
MONTH_DAY_ORDER: RewriteRules = {
    rf"(?<!\dth )(?:(?<!\d )|(?<=[:\d]\d\d ))(?P<month>{ANY_MONTH}) (?P<days>{DAYS_AFTER_MONTH})": (
        _format_month_first
    ),
    rf"{ANY_MONTH} \d+th|(?P<days>{DAY_NUMBER_LIST}) (?P<month>{ANY_MONTH})": _format_month_first,
}

IMPLICIT_DAYS: RewriteRules = {
    rf"\bthis (?={DAY_PART})": "today ",
    r"\blast (?=night|evening)": "yesterday ",
    r"^this$|now now": "now",
}

# Remove the words that do not affect the date.
REDUNDANT_WORDS: RewriteRules = {
    r"\b(?:later|soon|earlier(?! this (?:week|month))|ahead$)\b": "",
    rf"\b(?:early|mid|late) (?={DAY_PART}|{MODIFIER}?\w+day\b|tomorrow|\d+ day|\w+ \d+th)": "",
    r"(?<=\w) (?:early|late)$": "",
    # this time tomorrow
    r"\bnow (?=\w+day\b|tomorrow|\d day)|(?:(?<=day)|(?<=tomorrow)) now$": "",
    # 周五 is lexed as "week friday".
    r"(?<!this )(?<!next )(?<!last )\bweek (?=\w+day|weekend)": "",
}

# Add the missing endpoint.
OPEN_RANGES: RewriteRules = {
    rf"^since ({TIME})$": r"\1 to now",  # since 9am
    rf"^since (?!.*{CONNECTIVE}).*{TIME}.*": r"\g<0> to now",  # since Monday morning
    rf"{NOT_AFTER_UNIT}\b(?:after|since) ((?:{DAY_PART} )?{CLOCK})": r"\1 to 24:00",  # after 6pm
    # before 6pm
    rf"((?:{DAY_PART} )?){NOT_AFTER_UNIT}before ((?:{DAY_PART} )?{CLOCK})": r"00:00 to \1\2",
    rf"({CLOCK}) onward": r"\1 to 24:00",
    rf"^(?!.*{TIME})(.+) onward$": r"few day starting \1",
    rf"^before (?!.*{TIME})": "now to 1 day before ",  # before Friday
    r"^to ": "now to ",
    r"^coming$": "next few day",
    r"^(this (week|weekend)) and next$": r"\1 and next \2",
}

LIST_SEPARATORS: RewriteRules = {
    # 周六周日, 18号19号 and 明天后天 are two days each.
    rf"({WEEKDAY}) (?={WEEKDAY})|(\dth) (?=\d+th)": r"\1\2 and ",
    r"(today|tomorrow|yesterday) (?=today|tomorrow|yesterday|\d day \w+ today)": r"\1 and ",
    # These commas do not separate items: next week, Friday; Friday, March 19; 9am, Friday
    rf"(week)(?: weekend|end)? , (?={WEEKDAY}|weekend)": r"\1 ",
    rf"(?<!th )({WEEKDAY}) , (?={MONTH}|\d+th|\d+/)": r"\1 ",
    rf"(th|\d) , (?={WEEKDAY}(?! {MONTH}| \d+th))": r"\1 ",
    rf"((?:^|to ){TIME}(?: to {TIME})?) , (?!{TIME})": r"\1 ",
    rf"({DAY_PART}) , (?={CLOCK})": r"\1 ",  # tomorrow evening, at 8
}

# Copy to each list item the week, month, year or hours that it shares with the others.
SHARED_QUALIFIERS: RewriteRules = {
    # 9am and 5pm tomorrow; Monday to Friday 9am to 5pm
    rf"^({TIME}(?: and {TIME})+) ((?:(?!{CONNECTIVE}).)+)$": r"\2 \1",
    rf"( to (?:(?!{TIME}|{CONNECTIVE}).)+) ({TIME} to {TIME})$": r"\1 , \2",
    # Thursday and Friday next week
    rf"({WEEKDAY_LIST}|weekend|weekday)(?: ,)? ({MODIFIER}week)\b(?! \w+day)": r"\2 \1",
    # next Thursday and Friday
    rf"({MODIFIER}(?:week )?)({WEEKDAY}(?:(?: {TIME})? (?:and|,) {WEEKDAY})+)": (
        lambda match: re.sub(f"(?={WEEKDAY})", match[1], match[2])
    ),
    # March 20 to 22, 2027
    rf"(?:({ANY_YEAR}) )?(lunar )?({DATE_LIST})( {ANY_YEAR})?": _expand_date_list,
}
