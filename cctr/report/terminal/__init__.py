"""What a person sees of a run on a terminal. Only this package imports rich."""
