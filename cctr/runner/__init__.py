"""Plan and run for every front end. This layer owns the guards, and hides all secrets."""
