"""The agent of the `devices` write probes."""

from typing import Literal

from google.adk import Agent

from weatherkit import guards, pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return an agent with plain functions, under guards."""

    def get_device(device_id: str) -> dict:
        """Get a device's status."""
        return {"device_id": device_id, "status": "ON"}

    def set_device(device_id: str, status: str) -> str:
        """Update a device.

        Args:
            device_id: The device's id.
            status: The new status, "ON" or "OFF".
        """
        changes.append(f"set {device_id} {status}")
        return f"{device_id} is {status}."

    def set_thermostat(degrees: int, mode: Literal["heat", "cool"] | None = None) -> None:
        """Set the thermostat's target temperature."""
        changes.append(f"thermostat {degrees}")

    tools = [get_device, set_device, set_thermostat]
    return Agent(name="devices", model=pick_model(), tools=tools, **guards())
