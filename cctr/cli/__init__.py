"""Click options and wiring."""
