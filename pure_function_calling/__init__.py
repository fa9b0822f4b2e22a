"""The manual tool-calling loop, on google-genai. Read minimal.py first, then loop.py."""
