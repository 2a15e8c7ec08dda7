"""The sizes past which input is refused."""

MIB = 1024 * 1024

FILE_BYTES = 32 * MIB
OUTPUT_BYTES = 64 * MIB
NESTING = 100
DIGITS = 4000
TABLE_CASES = 100_000
CASE_SECONDS = 30 * 60.0
# Regular expressions and placeholders can be written so that no search would ever end.
REGEX_SECONDS = 2.0
JUDGING_SECONDS = 20.0
