"""Start, read, time out and stop processes. All platform calls live here."""
