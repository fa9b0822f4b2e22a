"""The agent of the `plants` write probes."""

from google.adk import Agent

from weatherkit import pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return a houseplant agent: plain functions, no guards, names as keys.

    A call with an unknown `name` is a failed lookup, so it appends nothing to `changes`.
    """
    plants = {
        name: {"room": room, "water_every_days": days}
        for name, room, days in [
            ("monstera", "lounge", 7),
            ("basil", "kitchen", 2),
            ("mint", "kitchen", 3),
            ("rosemary", "kitchen", 6),
            ("boston fern", "bathroom", 4),
            ("staghorn fern", "hallway", 9),
            ("绿萝", "书房", 5),
            ("君子兰", "阳台", 10),
            ("茉莉", "阳台", 3),
        ]
    }
    # `room` is logged in English, so a translated argument is equivalent.
    room_aliases = {"卧室": "bedroom", "书房": "study", "阳台": "balcony"}

    def normalize_name(name: str) -> str:
        return name.strip().lower().removeprefix("the ")

    def list_plants() -> list[dict]:
        """All my plants."""
        return [{"name": name, **row} for name, row in plants.items()]

    def add_plant(name: str, water_every_days: int) -> str:
        """Add a plant."""
        name = normalize_name(name)
        changes.append(f"add {name} {float(water_every_days):g}")
        plants[name] = {"room": None, "water_every_days": water_every_days}
        return f"added {name}"

    def set_watering(name: str, days: int) -> bool:
        """Set the watering interval."""
        name = normalize_name(name)
        if name not in plants:
            return False
        changes.append(f"interval {name} {float(days):g}")
        plants[name]["water_every_days"] = days
        return True

    def move_plant(name: str, room: str) -> str:
        """Change a plant's room."""
        name, room = normalize_name(name), normalize_name(room)
        if name not in plants:
            return f"no plant named {name}"
        changes.append(f"move {name} {room_aliases.get(room, room)}")
        plants[name]["room"] = room
        return "ok"

    def remove_plant(name: str) -> bool:
        """Remove a plant."""
        name = normalize_name(name)
        if plants.pop(name, None) is None:
            return False
        changes.append(f"remove {name}")
        return True

    tools = [list_plants, add_plant, set_watering, move_plant, remove_plant]
    return Agent(name="plants", model=pick_model(), tools=tools)
