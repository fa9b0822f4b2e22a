"""The agent of the `kennel` write probes."""

from itertools import count

from google.adk import Agent

from weatherkit import pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return a dog boarding agent: plain functions, no guards, integer ids."""
    stays = {
        stay_id: {"stay_id": stay_id, "dog": dog, "breed": breed, "owner": owner, "nights": nights}
        for stay_id, dog, breed, owner, nights in [
            (412, "Biscuit", "beagle", "Carla Mendes", 3),
            (415, "Juno", "labrador", "Peter Walsh", 5),
            (416, "Moose", "labrador", "Aisha Karim", 2),
            (419, "Ziggy", "labrador", "Tom Becker", 4),
            (423, "Pepper", "poodle", "Ingrid Olsen", 7),
            (427, "Rufus", "dachshund", "Samir Haddad", 1),
            (431, "豆豆", "柯基", "孙悦", 6),
            (434, "旺财", "柴犬", "赵鹏", 2),
        ]
    }
    groomed_stay_ids: set[int] = set()
    stay_ids = count(440)

    def build_not_found_error(stay_id: int) -> dict:
        return {"status": "error", "error_message": f"No stay has stay_id {stay_id}."}

    def search_stays(query: str = "") -> dict:
        """Search boarding stays by id, dog, breed or owner. An empty query returns all stays."""
        words = [word.removesuffix("'s").removesuffix("s") for word in query.lower().split()]
        matches = [
            {**row, "grooming": stay_id in groomed_stay_ids}
            for stay_id, row in stays.items()
            if all(word in " ".join(map(str, row.values())).lower() for word in words)
        ]
        return {"status": "success", "stays": matches}

    def book_stay(dog: str, nights: int) -> dict:
        """Book a new boarding stay for a dog, given its name and the number of nights."""
        stay_id, dog, nights = next(stay_ids), dog.strip(), int(nights)
        stays[stay_id] = {"stay_id": stay_id, "dog": dog, "nights": nights}
        changes.append(f"book {dog} {nights}")
        return {"status": "success", "stay": dict(stays[stay_id])}

    def update_nights(stay_id: int, nights: int) -> dict:
        """Set the total number of nights of an existing stay."""
        row, nights = stays.get(int(stay_id)), int(nights)
        if row is None:
            return build_not_found_error(stay_id)
        if row["nights"] != nights:
            row["nights"] = nights
            changes.append(f"nights {row['stay_id']} {nights}")
        return {"status": "success", "stay": dict(row)}

    def add_grooming(stay_id: int) -> dict:
        """Add a grooming session (bath and trim) to a stay."""
        stay_id = int(stay_id)
        if stay_id not in stays:
            return build_not_found_error(stay_id)
        if stay_id not in groomed_stay_ids:
            groomed_stay_ids.add(stay_id)
            changes.append(f"groom {stay_id}")
        return {"status": "success", "stay": {**stays[stay_id], "grooming": True}}

    def cancel_stay(stay_id: int) -> dict:
        """Cancel a boarding stay."""
        row = stays.pop(int(stay_id), None)
        if row is None:
            return build_not_found_error(stay_id)
        changes.append(f"cancel {row['stay_id']}")
        return {"status": "success", "cancelled_stay": row}

    return Agent(
        name="kennel",
        model=pick_model(),
        instruction="You help the staff of a dog boarding kennel manage upcoming stays.",
        tools=[search_stays, book_stay, update_nights, add_grooming, cancel_stay],
    )
