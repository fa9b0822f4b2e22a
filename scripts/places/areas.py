"""Choose the seat that represents each area, and list the area's time zones."""

from collections import defaultdict

from scripts.places.geonames import MIN_TOWN_POPULATION, REMOTE_KM
from scripts.places.record import Record
from scripts.places.zones import get_utc_offsets

MIN_ZONE_POPULATION_SHARE = 0.02  # of an area's urban population
WELL_KNOWN_REGIONS = {"AU", "CA", "CN", "GB", "IN", "US"}
DISPUTED_CAPITALS = {"EH", "IL", "PS", "TW"}  # their seat is called a main city


def assign_seats(towns: list[Record], capitals: dict[str, str]) -> list[Record]:
    """Set the seat and time zones of each area that has `towns`, and return those areas."""
    members = defaultdict(list)
    for town in sorted(towns, key=lambda town: -town.population):
        for area in town.iter_ancestors():
            if area.kind != "town":
                members[area].append(town)
    for area, area_towns in members.items():
        capital = capitals[area.country]
        if area.kind == "region":
            population = sum(town.population for town in area_towns)
            area.weight = population * (3 if area.country in WELL_KNOWN_REGIONS else 0.2)
        elif namesakes := [town for town in area_towns if capital in town.keys]:
            area.seat = max(namesakes, key=lambda town: town.keys[capital])
            area.seat.weight *= 3
            area.role = "city" if area.country in DISPUTED_CAPITALS else "capital"
        _set_seat_and_zones(area, area_towns)
    return list(members)


def create_district(name: str, parent: Record, towns: list[Record]) -> Record:
    """Return a county or an island that contains `towns` but is absent from their full names."""
    area_towns = sorted(towns, key=lambda town: -town.population)
    area = Record("district", name, parent.country, parent, members=area_towns)
    area.weight = max(sum(town.population for town in area_towns), MIN_TOWN_POPULATION)
    area.add_names(name)
    _set_seat_and_zones(area, area_towns)
    return area


def _set_seat_and_zones(area: Record, area_towns: list[Record]) -> None:
    """Set the seat, coordinates and zones of `area`. `area_towns` is sorted largest first."""
    population = sum(town.population for town in area_towns)
    area.seat = area.seat or max(area_towns, key=lambda town: town.weight)
    area.latitude, area.longitude = area.seat.latitude, area.seat.longitude
    area.zone = area.seat.zone
    towns_by_offsets = defaultdict(list)
    for town in area_towns:
        offsets = get_utc_offsets(town.zone)
        # Zones that agree in January and July count as one, though they may change on other days.
        towns_by_offsets[offsets[14], offsets[195]].append(town)
    area.zone_cities = [
        group[0]
        for group in towns_by_offsets.values()
        if sum(town.population for town in group) >= MIN_ZONE_POPULATION_SHARE * population
        # A suburb in another time zone than its city is an error in the source.
        and (group[0] is area_towns[0] or group[0].get_distance_km(area_towns[0]) > REMOTE_KM)
    ]
