"""Choose the field order of all-numeric dates such as 3/4 and 12/1/2026."""

import re
from collections.abc import Iterator

from weatherkit.tools.dates.reference import load_reference_data

NUMERIC_DATE = r"(\d\d?)[/.](\d\d?)(?:[/.](\d\d|\d{4}))?[/.]?"


def infer_date_order(phrase: str, country: str) -> str:
    """Return "MDY", "DMY", "YMD" or "" (unknown) for the numeric dates in `phrase`.

    In "7/1 to 7/20" the second date fixes the order of both. Otherwise `country` determines it.
    """
    dates = re.findall(rf"(?<![\d/.]){NUMERIC_DATE}(?!\d)", phrase)
    if not dates:
        return ""
    evident_orders = {"DMY" for first, _, _ in dates if int(first) > 12}
    evident_orders |= {"MDY" for _, second, _ in dates if int(second) > 12}
    order = load_reference_data()["date_orders"].get(country, "")
    if len(dates) > 1 and len(evident_orders) == 1 and order != "YMD":
        return evident_orders.pop()
    # Dots are typical of day-first locales, so they contradict a month-first country.
    return "" if order == "MDY" and re.search(r"\d\.\d\d?\.", phrase) else order


def iter_field_assignments(
    first: str, second: str, third: str, order: str
) -> Iterator[tuple[bool, str, str, str]]:
    """Yield (conforms to `order`, year, month, day) for each assignment of the fields."""
    yield order == "MDY" or (order == "YMD" and not third), third, first, second
    yield order == "DMY", third, second, first
    can_be_iso = len(second) == 2 and int(first) > 12  # 26-12-01
    if len(first) == len(third) == 2 and (order == "YMD" or can_be_iso):
        yield order == "YMD", first, second, third
