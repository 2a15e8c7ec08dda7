"""How many corpora a law is tried on."""

import os

import pytest
from running import IS_SOAK


def seeds(quick, soak):
    """Each seed is a test. CCTR_FIRST_SEED moves them all, to search new ground."""
    first = int(os.environ.get("CCTR_FIRST_SEED", 0))
    return pytest.mark.parametrize("seed", range(first, first + (soak if IS_SOAK else quick)))
