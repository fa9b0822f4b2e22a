"""The agent of the `parking` write probes."""

from google.adk import Agent

from weatherkit import pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return an office parking agent: plain functions, no guards, string keys."""
    permits = {
        plate: {"plate": plate, "owner": owner, "car": car, "spot": spot, "months_left": months}
        for plate, owner, car, spot, months in [
            ("KLM482", "Priya Nair", "white Tesla", 12, 6),
            ("RTX019", "Dan Whitlock", "grey Volvo", 14, 2),
            ("JPA736", "Dan Moreau", "black Honda", 15, 9),
            ("WBE250", "Greta Holm", "blue Honda", 21, 1),
            ("FZN904", "Tobias Kern", "red Honda", 23, 4),
            ("HQD317", "林晓雯", "白色比亚迪", 31, 3),
            ("CVU568", "黄志强", "黑色奥迪", 32, 7),
            ("YSG143", "郑海", "银色面包车", 35, 5),
        ]
    }

    def normalize_plate(plate: str) -> str:
        return "".join(filter(str.isalnum, plate)).upper()

    def list_permits() -> list[dict]:
        """Get all parking permits (plate, owner, car, spot, months left)."""
        return [dict(row) for row in permits.values()]

    def issue_permit(plate: str, owner: str) -> dict:
        """Issue a new 12-month parking permit. No spot is assigned yet."""
        plate, owner = normalize_plate(plate), owner.strip()
        if plate in permits:
            return {"status": "error", "error_message": f"Plate {plate} already has a permit."}
        permits[plate] = {
            "plate": plate,
            "owner": owner,
            "car": None,
            "spot": None,
            "months_left": 12,
        }
        changes.append(f"issue {plate} {owner}")
        return {"status": "success", "permit": dict(permits[plate])}

    def assign_spot(plate: str, spot: int) -> dict:
        """Set the parking spot number for a license plate."""
        row, spot = permits.get(normalize_plate(plate)), int(spot)
        if row is None:
            return {"status": "error", "error_message": f"No permit for plate {plate}."}
        if row["spot"] != spot:
            row["spot"] = spot
            changes.append(f"spot {row['plate']} {spot}")
        return {"status": "success", "permit": dict(row)}

    def extend_permit(plate: str, months: int) -> dict:
        """Add months to the permit for a license plate."""
        row, months = permits.get(normalize_plate(plate)), int(months)
        if row is None:
            return {"status": "error", "error_message": f"No permit for plate {plate}."}
        if months:
            row["months_left"] += months
            changes.append(f"extend {row['plate']} {months}")
        return {"status": "success", "months_left": row["months_left"]}

    def revoke_permit(plate: str) -> dict:
        """Delete the permit for a license plate."""
        row = permits.pop(normalize_plate(plate), None)
        if row is None:
            return {"status": "error", "error_message": f"No permit for plate {plate}."}
        changes.append(f"revoke {row['plate']}")
        return {"status": "success"}

    return Agent(
        name="parking",
        model=pick_model(),
        instruction="You help the front desk manage staff parking permits.",
        tools=[list_permits, issue_permit, assign_spot, extend_permit, revoke_permit],
    )
