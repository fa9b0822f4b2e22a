"""Format an index entry as a `Place` or a name, in the language of the turn."""

from weatherkit.language import Text
from weatherkit.places import index
from weatherkit.places.index import Entry
from weatherkit.places.place import Place
from weatherkit.places.query import normalize_name
from weatherkit.turn import this_turn

SEAT_NOTES = {
    "capital": Text(
        "For {area}, this is its capital, {city}.",
        "{area}以首都{city}为准。",
    ),
    "provincial capital": Text(
        "For {area}, this is its capital, {city}.",
        "{area}以省会（首府）{city}为准。",
    ),
    "city": Text(
        "For {area}, this is one of its main cities, {city}.",
        "{area}以主要城市{city}为准。",
    ),
}


def make_place(entry: Entry) -> Place:
    """Return `entry` as a `Place`. An area is represented by its seat, with a note that says so."""
    note = ""
    if entry.is_area:
        area = index.get_area(entry)
        if entry.kind != "country" or not _is_redundant(entry, area.seat):
            note = SEAT_NOTES[area.role](area=get_short_name(entry), city=get_short_name(area.seat))
        entry = area.seat
    point = entry.latitude, entry.longitude
    return Place(
        format_full_name(entry), *point, entry.timezone, get_short_name(entry), entry.country, note
    )


def get_short_name(entry: Entry) -> str:
    """Return the name of `entry` without its areas; in English if it has no Chinese name."""
    return (this_turn().language == "zh" and entry.chinese) or entry.english


def format_full_name(entry: Entry) -> str:
    """Return the name with its areas: "Paris, Texas, United States" or 中国浙江省杭州市."""
    town, *ancestors = entry.iter_hierarchy()
    areas = [area for area in ancestors if not _is_redundant(area, town)]
    if this_turn().language == "en":
        return ", ".join(part.english for part in (town, *areas))
    areas = [area for area in areas if area.chinese or not town.chinese]
    names = (part.chinese or f" {part.english} " for part in reversed([town, *areas]))
    return " ".join("".join(names).split())


def format_point(latitude: float, longitude: float) -> str:
    """Return coordinates in a form that `parse_coordinates` accepts."""
    return f"{latitude:.2f}, {longitude:.2f}"


def _is_redundant(area: Entry, town: Entry) -> bool:
    """Return whether `area` repeats the town's name: Tokyo, Tokyo. 吉林省吉林市 is usual."""
    if area.kind == "country":
        return area.english == town.english
    return area.country != "CN" and normalize_name(get_short_name(town)) in normalize_name(
        get_short_name(area)
    )
