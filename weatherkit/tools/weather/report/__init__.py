"""Formatting of weather reports. `builder` assembles one from the other modules' phrases."""
