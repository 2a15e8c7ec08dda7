"""From paths to suites of cases that are ready to run. Runs nothing."""
