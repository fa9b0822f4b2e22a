"""The agent of the `clinic` write probes."""

from google.adk import Agent

from weatherkit import pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return a vet's front desk agent: plain functions, no guards, integer ids."""
    pets = {5127: "Biscuit", 5340: "Luna", 5416: "Otis", 5582: "Pepper", 5609: "豆豆", 5773: "旺财"}
    weights = {5127: 11.2, 5340: 4.1, 5416: 27.5, 5582: 6.8, 5609: 3.6, 5773: 18.0}
    appointments = {
        number: {"appointment_id": number, "pet": name, "time": time}
        for number, name, time in [
            (871, "Luna", "09:00"),
            (874, "Otis", "09:40"),
            (878, "豆豆", "10:30"),
            (882, "Biscuit", "11:15"),
            (885, "旺财", "14:00"),
            (889, "Pepper", "15:20"),
        ]
    }

    def lookup_pet(name: str) -> dict:
        """Looks up a patient's record by the pet's name."""
        for pet_id, pet_name in pets.items():
            if pet_name.lower() == name.strip().lower():
                pet = {"pet_id": pet_id, "name": pet_name, "weight_kg": weights[pet_id]}
                return {"status": "success", "pet": pet}
        return {"status": "error", "error_message": f"No pet named {name}."}

    def todays_appointments() -> list[dict]:
        """Returns today's appointments."""
        return list(appointments.values())

    def record_weight(pet_id: int, weight_kg: float) -> dict:
        """Saves a new weight on a pet's record.

        Args:
            pet_id: The id of the pet's record.
            weight_kg: The weight in kilograms.
        """
        changes.append(f"weight {pets.get(pet_id)} {float(weight_kg):g}")
        if pet_id not in pets:
            return {"status": "error", "error_message": "Unknown pet_id."}
        weights[pet_id] = weight_kg
        return {"status": "success"}

    def check_in(appointment_id: int) -> dict:
        """Marks the pet as arrived for its appointment."""
        changes.append(f"checkin {appointments.get(appointment_id, {}).get('pet')}")
        return {"status": "success" if appointment_id in appointments else "error"}

    def cancel_appointment(appointment_id: int) -> dict:
        """Cancels an appointment and frees its slot."""
        appointment = appointments.pop(appointment_id, {})
        changes.append(f"cancel {appointment.get('pet')}")
        return {"status": "success" if appointment else "error"}

    return Agent(
        name="front_desk",
        model=pick_model(),
        instruction="You help the receptionist of a veterinary clinic.",
        tools=[lookup_pet, todays_appointments, record_weight, check_in, cancel_appointment],
    )
