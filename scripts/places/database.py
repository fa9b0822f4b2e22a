"""Write the SQLite index."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from scripts.places.names import build_simplification_table, read_common_words
from scripts.places.record import Record
from scripts.places.weights import compute_weights
from weatherkit.places import index

SCHEMA = """
CREATE TABLE places (id INTEGER PRIMARY KEY, kind, english, chinese, country,
                     latitude, longitude, zone, parent);
CREATE TABLE areas (id INTEGER PRIMARY KEY, seat, role, zone_cities);
CREATE TABLE members (district, town, PRIMARY KEY (district, town)) WITHOUT ROWID;
CREATE TABLE zones (id INTEGER PRIMARY KEY, name);
CREATE TABLE names (key, place, weight, PRIMARY KEY (key, place)) WITHOUT ROWID;
CREATE TABLE typo_keys (key);
CREATE TABLE common_words (key PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE characters (variants, simplified);
CREATE INDEX towns ON places (latitude, longitude) WHERE kind = 'town';
"""


def write_index(records: list[Record], path: Path) -> None:
    """Write `records` and their weighted names to a new database at `path`."""
    ids = {record: row_id for row_id, record in enumerate(records, 1)}
    zones = {
        zone: row_id for row_id, zone in enumerate(sorted({record.zone for record in records}))
    }
    names = sorted(
        (key, ids[record], weight)
        for key, record_weights in compute_weights(records).items()
        for record, weight in record_weights.items()
    )
    own_names = {
        key
        for record in records
        for key, factor in record.keys.items()
        if factor >= 1 and not re.search(r"airport|international|机场|^[A-Z]+$", key)
    }
    typo_keys = {key for key, _, weight in names if weight >= index.CITY_WEIGHT} & own_names
    tables: dict[str, Iterable[tuple[object, ...]]] = {
        "places": (
            (
                *(ids[record], record.kind, record.english, record.chinese, record.country),
                *(
                    round(degrees * index.UNITS_PER_DEGREE)
                    for degrees in (record.latitude, record.longitude)
                ),
                *(zones[record.zone], record.parent and ids[record.parent]),
            )
            for record in records
        ),
        "areas": (
            (
                ids[record],
                ids[record.seat],
                record.role,
                " ".join(str(ids[city]) for city in record.zone_cities),
            )
            for record in records
            if record.seat
        ),
        "members": ((ids[record], ids[town]) for record in records for town in record.members),
        "zones": ((row_id, zone) for zone, row_id in zones.items()),
        "names": names,
        "typo_keys": ((key,) for key in sorted(typo_keys - read_common_words())),
        "common_words": ((key,) for key in sorted(read_common_words())),
        "characters": [
            tuple(
                "".join(map(chr, s))
                for s in zip(*build_simplification_table().items(), strict=True)
            )
        ],
    }
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(SCHEMA)
        for table, rows in tables.items():
            for row in rows:
                database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
        database.commit()
        database.execute("VACUUM")
        # Replaced atomically, since a running agent may have the old file open.
        path.with_suffix(".new").write_bytes(database.serialize())
    path.with_suffix(".new").replace(path)
