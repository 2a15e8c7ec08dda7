"""Keep a journal of what a run owes, and finish later what it has left undone."""
