"""`cctr --lsp`: a language server over the planner, which has no rules of its own.

`server` speaks the protocol, and `buffers` keeps the unsaved text and plans it. The other modules
each answer one kind of request.
"""

from cctr._lsp.server import main

__all__ = ["main"]
