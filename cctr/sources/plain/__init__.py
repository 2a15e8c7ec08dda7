"""The classic format: cases between lines of `===` and `---`."""
