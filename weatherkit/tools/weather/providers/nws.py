"""Official alerts from the US National Weather Service: one place per request, and no key."""

import re
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import Any
from urllib.parse import quote

from weatherkit import settings
from weatherkit.http import client
from weatherkit.http.cache import get_or_fetch
from weatherkit.language import escape_markdown
from weatherkit.places import Place
from weatherkit.tools.weather.providers import errors
from weatherkit.tools.weather.readings import Alert

NAME = "NWS"
COUNTRIES = {"US", "PR", "VI", "GU", "MP", "AS"}  # the states and the territories
TTL_SECONDS = 60  # a tornado warning is issued only minutes in advance
# The service has no batch endpoint, and a queued request would miss its report's deadline.
MAX_CONCURRENT_REQUESTS = 32
MAX_NAME_CHARS = 80

# `Alert.danger` by the `severity` field and by the last word of the event. The higher one applies,
# since `severity` may be "Unknown". Readings count as severe weather from 1.
SEVERITY_DANGER = {"Extreme": 3, "Severe": 1.5, "Moderate": 0.8, "Minor": 0.5}
LEVEL_DANGER = {"Emergency": 1.5, "Immediate": 1.5, "Warning": 1.5, "Watch": 0.9, "Advisory": 0.5}
MIN_DANGER = 0.4
# The feed also relays messages that describe no hazard in the environment. They are dropped.
UNRELATED_EVENT = re.compile(
    r"abduction|amber|blue alert|missing|endangered|outage|administrative|\btest\b|\bdemo\b",
    re.IGNORECASE,
)
# These are listed, but do not describe conditions on land at the time that they are in force.
NONLOCAL_EVENT = re.compile(
    r"rip current|beach|surf|marine|small craft|gale|\bseas\b|spray|low water|brisk wind|outlook"
    r"|law enforcement|civil emergency|local area emergency",
    re.IGNORECASE,
)


def fetch_alerts(place: Place) -> Future[list[Alert]]:
    """Return the request for the active alerts at `place`, most dangerous first."""
    url = settings.get_url("NWS_URL", "https://api.weather.gov") + "/alerts/active"
    point = f"{round(place.latitude, 4)},{round(place.longitude, 4)}"
    start_fetch = partial(client.run_in_background, partial(_request_alerts, url, point))
    return get_or_fetch((url, point), start_fetch, TTL_SECONDS)


def _request_alerts(url: str, point: str) -> list[Alert]:
    """Fetch and parse the alerts at `point`, blocking. Raise ToolError on a failure."""
    contact = quote(settings.get("NWS_CONTACT"), safe="@:/+") or "a tool for Google ADK agents"
    headers = {"User-Agent": f"weatherkit ({contact})", "Accept": "application/geo+json"}
    params = {"point": point, "status": "actual"}
    status, body = client.fetch_with_host_limit(
        NAME, url, params, client.TIMEOUT_SECONDS, MAX_CONCURRENT_REQUESTS, headers
    )
    if status != 200:
        raise errors.make_http_error(NAME, status, errors.extract_reason(body))
    return parse_alerts(body)


@errors.convert_parse_errors(NAME)
def parse_alerts(body: Any) -> list[Alert]:
    """Return the alerts in force, most dangerous first. Raises ToolError on a malformed `body`."""
    if not isinstance(body["features"], list):  # an empty dict or string must not mean no alerts
        raise TypeError("features is not a list")
    messages = [feature["properties"] for feature in body["features"]]
    superseded_ids = {
        reference.get(key)
        for message in messages
        for reference in message.get("references") or ()
        for key in ("identifier", "@id")
    } - {None}
    alerts = (
        _parse_alert(message)
        for message in messages
        if superseded_ids.isdisjoint([message.get("id"), message.get("@id")])
        and not _is_cancellation(message)
        and not UNRELATED_EVENT.search(message["event"])
    )
    return sorted(dict.fromkeys(alerts), key=attrgetter("danger"), reverse=True)


def _get_vtec_actions(message: Any) -> set[str]:
    """Return the action of each VTEC code, such as NEW in "/O.NEW.KMFL.HU.W.1009…/"."""
    codes = (message.get("parameters") or {}).get("VTEC") or ()
    return {code[3:6] for code in codes}


def _is_cancellation(message: Any) -> bool:
    """Return whether `message` cancels an alert, or replaces it by a higher one."""
    actions = _get_vtec_actions(message)
    return message.get("messageType") == "Cancel" or (bool(actions) and actions <= {"CAN", "UPG"})


def _parse_alert(message: Any) -> Alert:
    """Convert the properties of one feature to an `Alert`."""
    event, start = message["event"], message.get("onset") or message.get("effective")
    # `expires` is when the message must be reissued. A hazard that has a VTEC code and no `ends`
    # outlasts that: it is in force until further notice, unless the code says that it expires.
    is_open_ended = bool(_get_vtec_actions(message) - {"EXP"})
    end = message.get("ends") or (None if is_open_ended else message.get("expires"))
    level_danger = LEVEL_DANGER.get(event.rpartition(" ")[2], MIN_DANGER)
    danger = max(SEVERITY_DANGER.get(message.get("severity"), 0), level_danger)
    return Alert(
        _sanitize_name(event),
        _sanitize_name(message.get("senderName") or NAME),
        start=datetime.fromisoformat(start).timestamp() if start else 0,
        end=datetime.fromisoformat(end).timestamp() if end else None,
        danger=danger + level_danger / 10,  # of equal severities, a warning outranks a watch
        is_local=not NONLOCAL_EVENT.search(event),
    )


def _sanitize_name(text: str) -> str:
    """Return `text` on one line, truncated, with Markdown and HTML escaped."""
    return escape_markdown(" ".join(text.split())[:MAX_NAME_CHARS])
