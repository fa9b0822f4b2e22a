"""HTTP access for tools."""
