"""Find a here-document that a command opens and does not end."""

import re

_PIECE = re.compile(
    # Quotations, arithmetic, comments, here-strings and references open none.
    r"""(?s)'[^']*'|"(?:\\.|[^"\\])*"|\\.|\(\([^\n]*?\)\)|(?<!\S)#[^\n]*|<<<"""
    r"""|<<(?:"[^\n]*?"|[^\s<>]+| [^\s<>]+ )>>"""
    r"""|<<-?[ \t]*['"\\]?(?P<word>[A-Za-z_][\w.-]*)['"]?"""
)


def open_heredoc(command: str) -> str:
    """The word that would end it, or nothing."""
    position = 0
    while piece := _PIECE.search(command, position):
        position = piece.end()
        if word := piece["word"]:
            end = re.compile(rf"(?m)^\t*{re.escape(word)}$").search(command, position)
            if not end:
                return word
            position = end.end()
    return ""
