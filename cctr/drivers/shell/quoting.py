"""Write a shell command so that each reference in it expands a variable.

A value is never part of the script, so no quoting mistake here can make the shell run it. This
lexer only decides how the variable must be quoted to arrive as one unaltered word, and where the
shell would take it for arithmetic.
"""

import re
from typing import NamedTuple

from cctr.model.observation import Data, Filled, Refused

# A corpus cannot hold a NUL, so one stands for each reference.
_HOLE = "\0"
_WORD_ENDS = " \t\n;&|()<>"
_DELIMITER = re.compile(r"""<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|()<>'"\\])+)""")
_OPERAND = r"""(?:"[^"]*"|'[^']*'|[^\s"'])+"""
_COMPARISON = re.compile(rf"(?<!\S)({_OPERAND})\s+-(?:eq|ne|lt|le|gt|ge)\s+({_OPERAND})")
_TEST = re.compile(r"\[\[\s.*?\s\]\]", re.DOTALL)
_ARITHMETIC_COMMAND = re.compile(r"(?:let|(?:declare|typeset|local)[ \t]+-\w*i\w*)[ \t][^\n;&|]*")
_ASSOCIATIVE = re.compile(r"(?m)(?:^|;)[ \t]*(?:declare|typeset)[ \t]+-g?A[ \t]+(\w+)")
_SUBSCRIPT = re.compile(r"(\w*)\[[^\]\n]*\](?=\+?=)")
_PARAMETER = re.compile(r"\$\{[#!]?(\w+|[@*])(\[[^\]]*\])?(:(?![-=?+])[^}]*)?")
_COMMAND_START = re.compile(r"(?:^|[\n;&|({!]|\b(?:then|do|else|if|elif|while|until))[ \t]*\Z")


def with_variables(command: Filled, variables: dict[str, str], shell: str) -> str:
    """The command, given the name of the variable that holds each value."""
    values = [part for part in command if isinstance(part, Data)]
    source = "".join(part if isinstance(part, str) else _HOLE for part in command)
    lexer = _Lexer(source, values, variables, has_ansi_quotes=shell != "sh")
    try:
        lexer.commands("")
    except RecursionError:
        raise Refused("the command nests too deeply to put references into it") from None
    return "".join(lexer.out)


class _Heredoc(NamedTuple):
    delimiter: str
    strips_tabs: bool
    quoted: bool
    slot: int


class _Lexer:
    def __init__(
        self, source: str, values: list[Data], variables: dict[str, str], has_ansi_quotes: bool
    ) -> None:
        self.source = source
        self.end = len(source)
        self.at = 0
        self.out: list[str] = []
        self.values = iter(values)
        self.variables = variables
        self.has_ansi_quotes = has_ansi_quotes
        self.arithmetic: list[range] = []
        self.associative = {found[1]: found.end() for found in _ASSOCIATIVE.finditer(source)}

    def has_text_keys(self, array: str) -> bool:
        """The subscript of any other array is arithmetic."""
        return self.associative.get(array, self.end) < self.at

    def sees(self, text: str | tuple[str, ...]) -> bool:
        return self.source.startswith(text, self.at, self.end)

    def copy(self, length: int = 1) -> None:
        self.out.append(self.source[self.at : min(self.at + length, self.end)])
        self.at += length

    def hole(self, form: str, arithmetic: bool = False) -> None:
        value = next(self.values)
        arithmetic = arithmetic or any(self.at in stretch for stretch in self.arithmetic)
        if arithmetic and not re.fullmatch(r"[-+]?[0-9]+(?:\.[0-9]+)?", value.text.strip()):
            raise Refused(f"{value.source} stands in shell arithmetic but is not a number")
        self.out.append(form.format(f"${{{self.variables[value.text]}?}}"))
        self.at += 1

    def hole_or_copy(self) -> None:
        if self.sees(_HOLE):
            self.hole("{}")
        else:
            self.copy()

    def expansion(self, form: str, arithmetic: bool = False) -> bool:
        """Handles what means the same inside and outside double quotes."""
        if self.sees(_HOLE):
            self.hole(form, arithmetic)
        elif self.sees(("\\" + _HOLE, "$" + _HOLE)):
            self.out.append("\\")
            self.copy()
        elif self.sees(("\\", "$$")):
            self.copy(2)
        elif self.sees("$(("):
            self.copy(2)
            self.sum("(", ")")
        elif self.sees("$["):
            self.copy(2)
            self.sum("[", "]")
        elif self.sees("$("):
            self.copy(2)
            self.commands(")")
        elif self.sees("${"):
            self.parameter(quoted=form == "{}")
        elif self.sees("`"):
            self.copy()
            self.commands("`")
        else:
            return False
        return True

    def quotes(self) -> bool:
        if self.sees('"'):
            self.copy()
            self.interpolated('"')
        elif self.sees("$'") and self.has_ansi_quotes:
            self.copy(2)
            self.literal("'\"{}\"$'", has_escapes=True)
        elif self.sees("'"):
            self.copy()
            self.literal("'\"{}\"'", has_escapes=False)
        else:
            return False
        return True

    def literal(self, form: str, has_escapes: bool) -> None:
        while self.at < self.end and not self.sees("'"):
            if self.sees(_HOLE):
                self.hole(form)
            elif has_escapes and self.sees("\\" + _HOLE):
                self.out.append("\\")
                self.copy()
            else:
                self.copy(2 if has_escapes and self.sees("\\") else 1)
        self.copy()

    def interpolated(self, closer: str) -> None:
        """Double quotes, or without a closer the body of a here-document."""
        while self.at < self.end and not (closer and self.sees(closer)):
            if not self.expansion("{}"):
                self.copy()
        self.copy(len(closer))

    def sum(self, opener: str, closer: str) -> None:
        depth = 1
        while self.at < self.end and depth:
            if not self.expansion("{}", arithmetic=True):
                depth += self.sees(opener) - self.sees(closer)
                self.copy()

    def parameter(self, quoted: bool) -> None:
        if found := _PARAMETER.match(self.source, self.at, self.end):
            groups = (3,) if self.has_text_keys(found[1]) else (2, 3)
            self.arithmetic += (range(*found.span(group)) for group in groups)
        self.copy(2)
        while self.at < self.end and not self.sees("}"):
            if (quoted and self.sees("'")) or not (self.quotes() or self.expansion('"{}"')):
                self.copy()
        self.copy()

    def commands(self, closer: str) -> None:
        heredocs: list[_Heredoc] = []
        parentheses = cases = 0
        # An escaped space, or the bracket that ends a substitution, is part of a word.
        begins_word = True
        while self.at < self.end:
            if closer and self.sees(closer) and (closer == "`" or not (parentheses or cases)):
                self.copy()
                return
            if begins_word:
                if self.sees("#"):
                    self.comment(closer)
                    continue
                cases = max(0, cases + self.word_start())
            was_at_start, begins_word = begins_word, self.source[self.at] in _WORD_ENDS
            if self.sees("\\\n"):
                self.copy(2)
                begins_word = was_at_start
            elif self.sees(("<(", ">(")):
                self.copy(2)
                self.commands(")")
                begins_word = False
            elif self.sees("(("):
                self.copy()
                self.sum("(", ")")
            elif self.sees("<<<"):
                self.copy(3)
            elif found := self.sees("<<") and _DELIMITER.match(self.source, self.at, self.end):
                heredocs.append(self.heredoc_operator(found))
            elif self.sees("\n"):
                self.copy()
                while heredocs:
                    self.heredoc_body(heredocs.pop(0))
            elif not (self.quotes() or self.expansion('"{}"')):
                parentheses = max(0, parentheses + self.sees("(") - self.sees(")"))
                self.copy()

    def word_start(self) -> int:
        """Notes the arithmetic that begins here. Returns 1 at a `case`, and -1 at an `esac`."""
        source, at = self.source, self.at
        if (found := _SUBSCRIPT.match(source, at, self.end)) and not self.has_text_keys(found[1]):
            self.arithmetic.append(range(*found.span()))
        if not _COMMAND_START.search(source[max(0, at - 200) : at]):
            return 0
        if found := _ARITHMETIC_COMMAND.match(source, at, self.end):
            self.arithmetic.append(range(*found.span()))
        elif found := _TEST.match(source, at, self.end):
            for comparison in _COMPARISON.finditer(source, at, found.end()):
                self.arithmetic.append(range(*comparison.span()))
        word = re.match(r"\w*", source[at : at + 5])
        return {"case": 1, "esac": -1}.get(word[0] if word else "", 0)

    def comment(self, closer: str) -> None:
        while self.at < self.end and not self.sees(("\n", "`") if closer == "`" else "\n"):
            self.hole_or_copy()

    def heredoc_operator(self, found: re.Match[str]) -> _Heredoc:
        word = found[2]
        if _HOLE in word:
            raise Refused("a reference cannot be the delimiter of a here-document")
        delimiter = re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", r"\1\2\3", word)
        self.copy(found.start(2) - self.at)
        self.copy(len(word))
        return _Heredoc(delimiter, bool(found[1]), delimiter != word, len(self.out) - 1)

    def heredoc_body(self, heredoc: _Heredoc) -> None:
        margin = r"\t*" if heredoc.strips_tabs else ""
        last_line = re.compile(f"^{margin}{re.escape(heredoc.delimiter)}$", re.MULTILINE)
        found = last_line.search(self.source, self.at, self.end)
        body_end, after = found.span() if found else (self.end, self.end)
        outer_end, self.end = self.end, body_end
        delimiter = self.source[body_end:after]
        if not heredoc.quoted:
            self.interpolated("")
        elif _HOLE in self.source[self.at : body_end]:
            # Nothing expands in a quoted one, so it becomes a plain one with all else escaped.
            self.out[heredoc.slot] = "__CCTR_END"
            delimiter = "__CCTR_END" if found else ""
            while self.at < body_end:
                self.out.append("\\" if self.sees(("\\", "$", "`")) else "")
                self.hole_or_copy()
        else:
            self.copy(body_end - self.at)
        self.out.append(delimiter)
        self.at, self.end = after, outer_end
