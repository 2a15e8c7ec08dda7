"""Event logs: their JSON, the input files that they record, their storage and their merging."""
