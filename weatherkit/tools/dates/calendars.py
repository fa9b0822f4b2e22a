"""Public holidays, Easter and the Chinese calendar. Each library is imported on first use."""

import re
from datetime import date, timedelta
from functools import lru_cache

from weatherkit.tools.dates.patterns import WEEKDAY_NAMES

ORTHODOX_COUNTRIES = "BG BY CY EG ER ET GE GR MD ME MK RO RS RU SD UA"


@lru_cache(maxsize=64)
def _load_holidays(country: str, year: int) -> dict[str, date]:
    """Map the English name of each holiday that starts in `year` in `country` to its first day.

    Public holidays come first, because the other categories reuse their names for adjacent days.
    """
    if not country:
        return {}
    import holidays

    try:
        categories = holidays.country_holidays(country).supported_categories
    except NotImplementedError:
        return {}
    first_days: dict[str, date] = {}
    for category in sorted(categories, key=lambda name: (name != "public", name != "orthodox")):
        calendar = holidays.country_holidays(
            country, years=year, observed=False, language="en_US", categories=(category,)
        )
        for day in sorted(calendar):
            # Hanukkah can continue from the previous year.
            continued = calendar.get_list(day - timedelta(1))
            for name in calendar.get_list(day):
                if name not in continued and name.lower() not in WEEKDAY_NAMES:
                    first_days.setdefault(name, day)
    return first_days


def make_holiday_token(name: str) -> str:
    """Return the canonical token for a holiday's English `name`, such as NEW_YEAR_DAY."""
    return re.sub("[^A-Z]+", "_", _normalize_name(name).upper()).strip("_")


def build_holiday_lexicon(country: str, year: int) -> dict[str, str]:
    """Map the lower-case holiday names of `country`, within a year of `year`, to tokens."""
    lexicon = {}
    for name in (name for offset in (-1, 0, 1) for name in _load_holidays(country, year + offset)):
        plain_name = re.sub(r" ?\(.*\)|['’]", "", name.lower())
        # In "Eid al-Fitr holiday", the last word must remain, because it selects the days off.
        spellings = [] if plain_name.endswith(("holiday", "holidays")) else plain_name.split("/")
        for spelling in (_normalize_name(name), *spellings):
            lexicon[spelling.strip()] = make_holiday_token(name)
        if "(" in name and not re.search(r"\d", name):
            lexicon[_remove_estimate_label(name).lower()] = _make_qualified_token(name)
    return lexicon


def find_public_holiday(token: str, year: int, country: str) -> date | None:
    """Return the date of the holiday `token` in `country`, or None if it is not listed there."""
    entries = _load_holidays(country, year).items()
    tokenizers = (_make_qualified_token, make_holiday_token)
    matches = (day for tokenize in tokenizers for name, day in entries if tokenize(name) == token)
    return next(matches, None)


def find_similar_holiday(pattern: str, year: int, country: str) -> date | None:
    """Return the date of the holiday in `country` whose normalized name matches `pattern`.

    Of an Orthodox and a Western date, the one of the country's majority is returned. Returns None
    if no name matches, and raises ValueError if several dates remain.
    """
    matches = {
        name: day
        for name, day in _load_holidays(country, year).items()
        if re.fullmatch(pattern, _normalize_name(name))
    }
    is_orthodox = country in ORTHODOX_COUNTRIES.split()
    preferred = {day for name, day in matches.items() if ("Orthodox" in name) == is_orthodox}
    days = preferred or set(matches.values())
    if len(days) > 1:
        raise ValueError(f"{sorted(matches)} have different dates in {country}")
    return next(iter(days), None)


def get_holiday_break(day: date, country: str) -> tuple[date, date]:
    """Return the first and last non-working day around the holiday on `day`.

    Falls back to China's calendar, and raises ValueError if neither lists `day`.
    """
    import holidays

    for code in (country, "CN"):
        if _load_holidays(code, day.year) and day in (calendar := holidays.country_holidays(code)):
            before, after = (calendar.get_nth_working_day(day, step) for step in (-1, 1))
            return before + timedelta(1), after - timedelta(1)
    raise ValueError(f"{day} is not a public holiday in {country!r}")


def get_easter_date(year: int, country: str) -> date:
    """Return Easter Sunday, by the Orthodox or the Western method according to `country`."""
    from dateutil.easter import EASTER_ORTHODOX, EASTER_WESTERN, easter

    is_orthodox = country in ORTHODOX_COUNTRIES.split()
    return easter(year, EASTER_ORTHODOX if is_orthodox else EASTER_WESTERN)


def convert_lunar_date(year: int, month: int, day: int) -> date:
    """Convert a Chinese lunar date to a Gregorian date. Raise ValueError if it does not exist."""
    from borax.calendars.lunardate import LunarDate

    solar_date: date = LunarDate(year, month, day).to_solar_date()
    return solar_date


def get_lunar_day(day: date) -> int:
    """Return the day of the Chinese lunar month on which `day` falls."""
    from borax.calendars.lunardate import LunarDate

    return int(LunarDate.from_solar(day).day)


def get_solar_term_date(name: str, year: int) -> date:
    """Return the date of the solar term `name`, such as 冬至, in `year`."""
    from borax.calendars.lunardate import TermUtils

    day: date = TermUtils.nth_term_day(year, term_name=name)
    return day


def _remove_estimate_label(name: str) -> str:
    """Return a holiday's `name` without apostrophes and the label "(estimated)"."""
    return re.sub(r" \(estimated\)|['’]", "", name)


def _make_qualified_token(name: str) -> str:
    """Return a token that keeps the qualifier of a name such as "Eid al-Fitr (Second Day)"."""
    return make_holiday_token(re.sub("[()]", "", _remove_estimate_label(name)))


def _normalize_name(name: str) -> str:
    """Lowercase a holiday's name, and remove its punctuation, qualifiers and plural suffixes."""
    name = re.sub(r"\(.*\)|['’.]|international |national (?=\w+['’]s)", "", name.lower())
    name = re.sub(r"(?<!bank)(?<!public) holidays?\s*$", "", name.replace("-", " "))
    return " ".join(re.sub(r"(?<!christma)s\b", "", name).split())
