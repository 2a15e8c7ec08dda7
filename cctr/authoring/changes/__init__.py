"""What an edit of a corpus does to the gate: what is weakened, changed and added."""

from cctr.authoring.changes.compare import compare
from cctr.authoring.changes.contracts import contracts_of
from cctr.authoring.changes.files import Files, corpus_files

__all__ = ["Files", "compare", "contracts_of", "corpus_files"]
