"""`cctr --lsp`: a language server over the planner, which has no rules of its own.

`handlers` take the protocol's messages, `corpus_server` publishes diagnostics, and `buffers` keeps
the unsaved text and plans it. The other modules each answer one kind of request.
"""

from cctr._lsp.handlers import main

__all__ = ["main"]
