"""`-u`: rewrite what a case expects, so that it matches what its command printed.

`revise` works out the change for one case that failed, with `revise_text` or `revise_json` for its
block, or `revise_row` for its cells. `updater` collects the changes of a run, asks `soundness`
whether the run can be trusted, and writes the files.
"""

from cctr.authoring.update.revise import inspect
from cctr.authoring.update.updater import Updater

__all__ = ["Updater", "inspect"]
