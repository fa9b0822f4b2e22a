"""Compute how probably each name refers to each place."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse

from scripts.places.areas import WELL_KNOWN_REGIONS
from scripts.places.names import get_similarity, is_frequent_word, make_key
from scripts.places.record import ALTERNATE_FACTOR, COUNTY_CITY_WEIGHT, PINNED_WEIGHT, Record
from scripts.places.town_names import HAN_NAME_COUNTRIES, get_deletion_typos
from weatherkit.language import HAN
from weatherkit.places import index, normalization
from weatherkit.places.search import DOMINANCE_RATIO

CODE_WEIGHT = 1_000_000  # the weight of a postal code, and of a state's or a country's in capitals
MIN_TRANSLATION_SIMILARITY = 0.7  # to the English name; a less similar one is a former name


def compute_weights(records: list[Record]) -> dict[str, dict[Record, int]]:
    """Return, for each key, the weight of each record that it may refer to."""
    weights: dict[str, dict[Record, int]] = defaultdict(dict)
    for key, record, weight in _iter_name_weights(records):
        # Ski and Sunshine are small towns, found only with their areas.
        is_word_like = (
            weight < index.SMALL_CITY_WEIGHT and record.kind == "town" and is_frequent_word(key)
        )
        weights[key][record] = min(weight, index.QUALIFIED_ONLY_WEIGHT) if is_word_like else weight
    for record in records:
        for code in record.codes:
            weights[code][record] = CODE_WEIGHT
    for key, competitor, threshold in list(_iter_contested_keys(records)):
        max_weight = max(weights.get(key, {}).values(), default=0)
        if index.QUALIFIED_ONLY_WEIGHT < max_weight < threshold:
            # A confirmed translation dominates a small town: Venecia is Venice.
            min_weight = index.SMALL_CITY_WEIGHT if key in competitor.translated_keys else 0
            weights[key][competitor] = max(max_weight, min_weight)
    return weights


def _iter_contested_keys(records: list[Record]) -> Iterator[tuple[str, Record, float]]:
    """Yield (key, record, threshold): `record` ties for `key` if no match reaches `threshold`.

    Guanzhou is a real town, but more often a typo for Guangzhou. Pekin is a town in Illinois,
    and Colonia one in Uruguay, but they are also translations of Beijing and Cologne.
    """
    primary_keys = {
        (record.country, key)
        for record in records
        for key, factor in record.keys.items()
        if factor >= 1
    }
    for record in records:
        for key in sorted(record.contested_keys):
            yield key, record, index.CITY_WEIGHT
        for key in _iter_translations(record):
            if (record.country, key) not in primary_keys:  # Charles Town is not Charleston
                yield key, record, min(index.CITY_WEIGHT, record.weight / DOMINANCE_RATIO)
        if record.kind == "town" and record.weight >= index.MAJOR_CITY_WEIGHT:
            for typo in sorted(get_deletion_typos(record)) if len(record.english) > 7 else ():
                yield typo, record, min(COUNTY_CITY_WEIGHT, record.weight / DOMINANCE_RATIO)
            alternate_weight = record.weight * ALTERNATE_FACTOR
            for key in filterfalse(HAN.match, record.keys):
                yield key, record, min(index.SMALL_CITY_WEIGHT, alternate_weight / DOMINANCE_RATIO)


def _iter_translations(record: Record) -> Iterator[str]:
    """Yield the Latin keys of a well-known city that CLDR confirms or that resemble its name.

    Mainland China is excluded, because similar pinyin spellings are unrelated names.
    """
    if record.kind == "town" and record.weight >= index.CITY_WEIGHT and record.country != "CN":
        for key in filter(str.isascii, record.keys):
            is_similar = get_similarity(key, record.english) >= MIN_TRANSLATION_SIMILARITY
            if is_similar or key in record.translated_keys:
                yield key


def _iter_name_weights(records: list[Record]) -> Iterator[tuple[str, Record, int]]:
    """Yield (key, record, weight) for each name of each record, and for its phonetic key."""
    factors_by_key: dict[str, dict[Record, float]] = defaultdict(dict)
    for record in records:
        for key, factor in record.keys.items():
            factors_by_key[key][record] = factor
            phonetic_key = normalization.make_phonetic_key(key)
            if phonetic_key and record.country not in HAN_NAME_COUNTRIES:
                factors_by_key[phonetic_key][record] = max(
                    factor, factors_by_key[phonetic_key].get(record, 0)
                )
    for key, factors in sorted(factors_by_key.items()):
        for record, weight in _limit_pinned_weights(_weigh_namesakes(key, factors)).items():
            yield key, record, weight


def _weigh_namesakes(key: str, factors: dict[Record, float]) -> dict[Record, int]:
    """Return the weight of each record that has `key`, given its factor for that name."""
    primary_records = [record for record, factor in factors.items() if factor >= 1]
    # São Paulo is the city rather than the state around it, but Texas is not Texas City.
    outranked = {
        area
        for town, factor in factors.items()
        for area in town.iter_ancestors()
        if factor >= 1 or (factor and factors.get(area, 1) < 1)
        if area.seat and town.weight >= area.seat.weight / 20
        if town.kind == "town" and (area.kind == "region" or town is area.seat)
    }
    # GeoNames lists Hunan among the names of Seoul, and Salem among those of Jerusalem.
    is_reserved = any(
        record.kind == "country"
        or (record.kind == "region" and record.country in WELL_KNOWN_REGIONS)
        or record.population >= 10_000
        or (record.kind in ("district", "poi") and record.weight >= index.CITY_WEIGHT)
        for record in primary_records
        if record not in outranked
    )
    mainland_weight = max(
        (record.weight for record in primary_records if record.country == "CN"), default=0
    )
    is_mainland_city = HAN.match(key) and mainland_weight >= COUNTY_CITY_WEIGHT
    weights = {}
    for record, factor in factors.items():
        # A town that outranks its area under an alternate name takes over the area's weight.
        inherited = [
            area.weight * factors[area]
            for area in record.iter_ancestors()
            if area in outranked and factors.get(area, 1) < 1
        ]
        weight = round(max(1, record.weight * factor, *inherited))
        if not factor or record in outranked:
            weights[record] = 0
        elif is_mainland_city and record.country != "CN" and record.population < 500_000:
            # 德州 is the city in Shandong, unless the context points to Texas.
            weights[record] = min(weight, int(mainland_weight / (DOMINANCE_RATIO + 1)))
        elif factor > ALTERNATE_FACTOR or inherited or not is_reserved or record.kind != "town":
            weights[record] = weight
        elif record.weight >= index.CITY_WEIGHT or key in map(
            make_key, (record.english, record.chinese)
        ):
            weights[record] = index.QUALIFIED_ONLY_WEIGHT  # Florencia, Italia
    return weights


def _limit_pinned_weights(weights: dict[Record, int]) -> dict[Record, int]:
    """Lower pinned weights to just dominate the others, so that context can still override them."""
    pinned = [record for record, weight in weights.items() if weight >= PINNED_WEIGHT]
    if not pinned:
        return weights
    others = [weight for weight in weights.values() if weight < PINNED_WEIGHT]
    limit = max(
        index.MAJOR_CITY_WEIGHT,
        *(round(record.weight) for record in pinned),
        *((DOMINANCE_RATIO + 1) * weight for weight in others),
    )
    return weights | dict.fromkeys(pinned, limit)
