"""The agent of the `wedding` write probes."""

from itertools import count

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.errors import ToolError
from weatherkit.toolcall import tool


def create_agent(changes: list[str]) -> Agent:
    """Return a wedding guest list agent: marked tools, guards, integer ids."""
    guests = {
        guest_id: {"id": guest_id, "name": name, "note": note, "table": table, "attending": rsvp}
        for guest_id, name, note, table, rsvp in [
            (101, "Rosa Alvarez", "bride's aunt", 1, True),
            (102, "Henry Cobb", "groom's boss", 2, True),
            (105, "Emma Tran", "college friend", 3, None),
            (106, "Felix Adler", "college friend", 3, True),
            (108, "Nadia Petrov", "college friend", 3, True),
            (111, "Emma Doyle", "neighbor", 2, None),
            (114, "Owen Pratt", "photographer", 5, None),
            (117, "陈建国", "新郎的舅舅", 4, True),
            (118, "许丽", "新娘的同事", 6, None),
            (120, "高远", "伴郎", 7, True),
        ]
    }
    guest_ids = count(121)

    def get_guest(guest_id: int) -> dict:
        if guest_id not in guests:
            raise ToolError(f"No guest has guest_id {guest_id}.")
        return guests[guest_id]

    @tool(read_only=True)
    def find_guests(query: str = "") -> list[dict]:
        """Find guests by name or note. Returns each one's id, table and RSVP.

        Args:
            query: Text to search for. Leave empty for the whole guest list.
        """
        words = [word.removesuffix("'s").removesuffix("s") for word in query.lower().split()]
        return [
            dict(row)
            for row in guests.values()
            if all(word in f"{row['id']} {row['name']} {row['note']}".lower() for word in words)
        ]

    @tool(writes=True)
    def add_guest(name: str, table: int) -> dict:
        """Add a new guest to the list.

        Args:
            name: The guest's name.
            table: The table number.
        """
        guest_id, name = next(guest_ids), name.strip()
        guests[guest_id] = {
            "id": guest_id,
            "name": name,
            "note": "",
            "table": table,
            "attending": None,
        }
        changes.append(f"add {name} {table}")
        return dict(guests[guest_id])

    @tool(writes=True)
    def change_table(guest_id: int, table: int) -> str:
        """Seat a guest at a different table.

        Args:
            guest_id: The id from find_guests.
            table: The new table number.
        """
        row = get_guest(guest_id)
        if row["table"] != table:
            row["table"] = table
            changes.append(f"table {guest_id} {table}")
        return f"{row['name']} is at table {table}."

    @tool(writes=True)
    def set_rsvp(guest_id: int, attending: bool) -> dict:
        """Record a guest's RSVP.

        Args:
            guest_id: The id from find_guests.
            attending: True if accepted, False if declined.
        """
        row = get_guest(guest_id)
        if row["attending"] != attending:
            row["attending"] = attending
            changes.append(f"rsvp {guest_id} {'yes' if attending else 'no'}")
        return dict(row)

    @tool(writes=True)
    def remove_guest(guest_id: int) -> str:
        """Delete a guest from the list.

        Args:
            guest_id: The id from find_guests.
        """
        name = get_guest(guest_id)["name"]
        del guests[guest_id]
        changes.append(f"remove {guest_id}")
        return f"Removed {name}."

    return Agent(
        name="wedding",
        model=pick_model(),
        instruction="You keep our wedding guest list and seating plan up to date.",
        tools=[find_guests, add_guest, change_table, set_rsvp, remove_guest],
        **guards(),
    )
