"""The agent of the `gallery` write probes."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.errors import ToolError
from weatherkit.toolcall import tool


def create_agent(changes: list[str]) -> Agent:
    """Return an art gallery agent: marked tools, guards, catalog codes."""
    artworks = {
        code: {"code": code, "title": title, "artist": artist, "room": room, "price": price}
        for code, title, artist, room, price in [
            ("ART-204", "Harbor at Dusk", "Lena Voss", 1, 1800),
            ("ART-207", "Winter Orchard", "Lena Voss", 1, 2200),
            ("ART-211", "Salt Marsh", "Lena Voss", 2, 950),
            ("ART-318", "Copper Horse", "Diego Ruiz", 3, 4300),
            ("ART-325", "Night Tram", "Amara Obi", 2, 1250),
            ("ART-332", "Three Lemons", "Jonas Lind", 4, 640),
            ("ART-451", "江南烟雨", "沈墨", 5, 3600),
            ("ART-456", "秋山图", "顾青", 5, 2800),
        ]
    }
    for row in artworks.values():
        row["sold"] = False

    def get_artwork(code: str) -> dict:
        normalized_code = f"ART-{''.join(filter(str.isdigit, str(code)))}"
        if normalized_code not in artworks:
            raise ToolError(f"No artwork has code {code!r}.")
        return artworks[normalized_code]

    @tool(read_only=True)
    def search_artworks(query: str = "") -> list[dict]:
        """Search the catalog. Returns each artwork's code, room, price and sale status.

        Args:
            query: Part of a title, artist name or code. Leave empty for all artworks.
        """
        words = [word.removesuffix("'s").strip("《》\"'") for word in query.lower().split()]
        return [
            dict(row)
            for code, row in artworks.items()
            if all(word in f"{code} {row['title']} by {row['artist']}".lower() for word in words)
        ]

    @tool(writes=True)
    def set_price(code: str, price: int) -> dict:
        """Set the asking price of an artwork.

        Args:
            code: The catalog code from search_artworks.
            price: The new price in whole dollars.
        """
        row, price = get_artwork(code), int(price)
        if row["price"] != price:
            row["price"] = price
            changes.append(f"price {row['code']} {price}")
        return dict(row)

    @tool(writes=True)
    def move_artwork(code: str, room: int) -> dict:
        """Move an artwork to another exhibition room.

        Args:
            code: The catalog code from search_artworks.
            room: The destination room number.
        """
        row, room = get_artwork(code), int(room)
        if row["room"] != room:
            row["room"] = room
            changes.append(f"move {row['code']} {room}")
        return dict(row)

    @tool(writes=True)
    def mark_sold(code: str) -> str:
        """Record that an artwork has been sold.

        Args:
            code: The catalog code from search_artworks.
        """
        row = get_artwork(code)
        if not row["sold"]:
            row["sold"] = True
            changes.append(f"sold {row['code']}")
        return f"{row['title']} is marked as sold."

    @tool(writes=True)
    def withdraw_artwork(code: str) -> str:
        """Remove an artwork from the catalog.

        Args:
            code: The catalog code from search_artworks.
        """
        row = artworks.pop(get_artwork(code)["code"])
        changes.append(f"withdraw {row['code']}")
        return f"Withdrew {row['title']}."

    return Agent(
        name="gallery",
        model=pick_model(),
        instruction="You maintain the catalog of a small art gallery.",
        tools=[search_artworks, set_price, move_artwork, mark_sold, withdraw_artwork],
        **guards(),
    )
