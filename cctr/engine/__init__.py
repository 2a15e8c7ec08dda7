"""The executor. It emits events and prints nothing."""
