"""The agent of the `freight` write probes."""

from google.adk import Agent

from weatherkit import pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return a freight dispatch agent: plain functions, no guards, alphanumeric codes."""
    shipments = {
        code: {"code": code, "customer": customer, "cargo": cargo, "dock": dock, "pallets": pallets}
        for code, customer, cargo, dock, pallets in [
            ("SH5102", "Norwood Builders", "cement", 1, 14),
            ("SH5117", "Norwood Builders", "timber", 2, 8),
            ("SH5123", "Norwood Builders", "bricks", 2, 20),
            ("SH6240", "Calloway Foods", "olive oil", 3, 6),
            ("SH6258", "Redfern Motors", "tires", 4, 11),
            ("SH6271", "Larkin Press", "paper", 5, 9),
            ("SH7305", "恒达贸易", "茶叶", 6, 4),
            ("SH7319", "瑞丰建材", "瓷砖", 7, 16),
        ]
    }
    for row in shipments.values():
        row["dispatched"] = False

    def normalize_code(code: str) -> str:
        return f"SH{''.join(filter(str.isdigit, str(code)))}"

    def build_not_found_error(code: str) -> dict:
        return {"status": "error", "error_message": f"No shipment has code {code!r}."}

    def find_shipments(query: str = "") -> list[dict]:
        """Find shipments and their details.

        Args:
            query: Part of a code, customer name or cargo. Empty returns all shipments.
        """
        words = [word.removesuffix("'s").removesuffix("s") for word in query.lower().split()]
        return [
            dict(row)
            for code, row in shipments.items()
            if all(
                word in f"shipment {code} {row['customer']} {row['cargo']}".lower()
                for word in words
            )
        ]

    def assign_dock(code: str, dock: int) -> dict:
        """Assign a shipment to a loading dock.

        Args:
            code: The shipment code.
            dock: The dock number.
        """
        row, dock = shipments.get(normalize_code(code)), int(dock)
        if row is None:
            return build_not_found_error(code)
        if row["dock"] != dock:
            row["dock"] = dock
            changes.append(f"dock {row['code']} {dock}")
        return {"status": "success", "shipment": dict(row)}

    def update_pallet_count(code: str, pallets: int) -> dict:
        """Update the number of pallets in a shipment.

        Args:
            code: The shipment code.
            pallets: The new total number of pallets.
        """
        row, pallets = shipments.get(normalize_code(code)), int(pallets)
        if row is None:
            return build_not_found_error(code)
        if row["pallets"] != pallets:
            row["pallets"] = pallets
            changes.append(f"pallets {row['code']} {pallets}")
        return {"status": "success", "shipment": dict(row)}

    def dispatch_shipment(code: str) -> dict:
        """Mark the shipment with this code as dispatched."""
        row = shipments.get(normalize_code(code))
        if row is None:
            return build_not_found_error(code)
        if not row["dispatched"]:
            row["dispatched"] = True
            changes.append(f"dispatch {row['code']}")
        return {"status": "success", "shipment": dict(row)}

    def cancel_shipment(code: str) -> dict:
        """Cancel the shipment with this code."""
        row = shipments.pop(normalize_code(code), None)
        if row is None:
            return build_not_found_error(code)
        changes.append(f"cancel {row['code']}")
        return {"status": "success"}

    return Agent(
        name="freight",
        model=pick_model(),
        instruction="You assist the dispatcher of a freight depot with outbound shipments.",
        tools=[
            find_shipments,
            assign_dock,
            update_pallet_count,
            dispatch_shipment,
            cancel_shipment,
        ],
    )
