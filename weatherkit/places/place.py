"""The result of resolving a place name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A geographic point with its display names and time zone."""

    name: str  # with its region and country, in the turn's language
    latitude: float
    longitude: float
    timezone: str  # an IANA zone name
    short_name: str = ""  # for a chart legend
    country: str = ""  # ISO 3166 code; Hong Kong, Macau and Taiwan have their own
    note: str = ""  # a sentence for the report, such as that a capital stands for its province
