"""What an edit of a corpus does to the gate: what is weakened, changed and added.

`written_cases` turns a plan into the cases that its author wrote, and `comparison` pairs those of
two revisions. Each other module compares one part of a pair, or what surrounds it.
"""

from cctr.authoring.changes.comparison import Comparison
from cctr.authoring.changes.file_changes import Files, Tree, corpus_files
from cctr.authoring.changes.written_cases import contracts_of

__all__ = ["Comparison", "Files", "Tree", "contracts_of", "corpus_files"]
