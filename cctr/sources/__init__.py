"""The formats that cases are written in."""
