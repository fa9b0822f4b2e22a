"""A loopback mock of Open-Meteo's geocoder, with the real service's name matching."""

import unicodedata

from tests.servers.base import Reply, Server
from tests.servers.weather import make_error_reply


def make_hit(name, latitude, longitude, timezone, **fields):
    """Return a record. `zh` or `en` is its name in that language. Omitted fields stay absent."""
    point = {"latitude": latitude, "longitude": longitude}
    return {"name": name, **point, "timezone": timezone, "feature_code": "PPL", **fields}


def normalize_name(text):
    """Return `text` without case or accents."""
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class Geocoder(Server):
    """Serves `records`. For a failure, set `fault` to a Reply or a function of the request."""

    def __init__(self, records=(), key=""):
        super().__init__()
        self.records = list(records)
        self.key = key
        self.fault = None
        self.env = {"OPEN_METEO_GEOCODING_URL": self.url}

    def answer(self, request):
        """Return the reply to a search `request`."""
        if self.fault:
            return self.fault(request) if callable(self.fault) else self.fault
        query = request.query
        if request.path != "/v1/search":
            return make_error_reply(404, "Not Found")
        if self.key and "apikey" not in query:
            return make_error_reply(401, "API key required. Please add &apikey= to the URL.")
        if self.key and query["apikey"] != self.key:
            return make_error_reply(400, "The supplied API key is invalid.")
        count = int(query.get("count", 10))
        if not 1 <= count <= 100:
            return make_error_reply(400, "Parameter count must be between 1 and 100.")
        language = query.get("language", "en")
        name, area, *_ = map(normalize_name, [*query.get("name", "").split(","), ""])
        results = [
            {"id": number, **record, "name": record.get(language, record["name"])}
            for number, record in enumerate(self.records, 1)
            if any(is_name_match(name, record.get(field, "")) for field in ("name", language))
            and query.get("countryCode") in (None, record.get("country_code"))
            and area
            in (
                "",
                *(
                    normalize_name(record.get(field, ""))
                    for field in ("country", "country_code", "admin1")
                ),
            )
        ]
        for result in results:
            for other in ("en", "uk", "zh"):
                result.pop(other, None)
        return Reply({"generationtime_ms": 0.5} | ({"results": results[:count]} if results else {}))


def is_name_match(requested, stored):
    """One character finds nothing, two must match exactly, and more match as a prefix."""
    return (
        normalize_name(stored).startswith(requested)
        if len(requested) > 2
        else len(requested) == 2 and normalize_name(stored) == requested
    )
