"""Parse a constraint into a tree of nodes."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple, cast

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from cctr.model.document import Constraint, Node
from cctr.model.limits import NESTING, counted
from cctr.model.source import Invalid, Span
from cctr.model.spelling import closest, unknown_word
from cctr.syntax.grammars import build_parser, grammar_text
from cctr.syntax.literals import STRING, compile_regex, unquote
from cctr.syntax.markup import SELECTOR_CHECKS

CONSTANTS = {"true": True, "false": False, "null": None}
TYPE_NAMES = frozenset({"number", "string", "bool", "array", "object"})


class Function(NamedTuple):
    """A function as an author calls it. In its `form`, an argument with `?` may be left out."""

    form: str
    help: str

    @property
    def arities(self) -> range:
        most = self.form.count(",") + (not self.form.endswith("()"))
        return range(most - self.form.count("?"), most + 1)


_FUNCTIONS = (
    Function("len(value)", "The length of a string, an array or an object."),
    Function("type(value)", "The name of the value's type."),
    Function("keys(object)", "The keys of an object, in order."),
    Function("values(object)", "The values of an object, in the order of its keys."),
    Function("sum(array)", "The sum of the numbers."),
    Function("min(array)", "The least of the numbers."),
    Function("max(array)", "The greatest of the numbers."),
    Function("abs(number)", "The number without its sign."),
    Function("unique(array)", "The array without its repeated elements."),
    Function("sorted(array)", "The numbers or the strings in rising order."),
    Function("lower(text)", "The text in lower case."),
    Function("upper(text)", "The text in upper case."),
    Function("strip(text)", "The text without the space around it."),
    Function("lines(text)", "The text as an array of lines."),
    Function("json(text)", "The value that the text spells as JSON."),
    Function("time(text)", "An ISO 8601 or HTTP date, in seconds since 1970."),
    Function("base64(text)", "The text's UTF-8 bytes in base64."),
    Function("unbase64(text)", "The text that this base64 encodes."),
    Function("sha256(text)", "The hash of the text's UTF-8 bytes, in hexadecimal."),
    Function("env(name, default?)", "An environment variable, or else the default or null."),
    Function('conforms(value, "file")', "Whether the value fits a JSON Schema."),
    Function("hmac(key, text)", "The HMAC-SHA256 of the text, in hexadecimal."),
    Function("round(number, places)", "The number rounded, halves away from zero."),
    Function("xpath(text, query)", "What an XPath query finds in XML."),
    Function("css(text, selector, attribute?)", "The texts or attributes that match in HTML."),
    Function("uuid()", "A fresh id each time."),
    Function("now()", "The present, in seconds since 1970."),
)
FUNCTIONS = {function.form.partition("(")[0]: function for function in _FUNCTIONS}
# These have a body, the name that it may use, the items, and for a pick perhaps a condition.
LOOPS = ("forall", "exists", "pick")

_WORDS = ("and", "or", "not", "contains", "startswith", "endswith", "matches", "forall", "exists")
KEYWORDS = (*_WORDS, "for", "in", "if")
_SPECIAL = r"[\\^$|*+?\[]"
_HABITS = {
    "!": "did you mean 'not' or '!='?",
    "'": "strings take double quotes",
    "“": "strings take straight double quotes",
    '"': "is a quote missing?",
    "#": "a comment takes a line of its own",
    "in": "did you mean 'list contains item'?",
}
_MEANT = {"=": "==", "is": "==", "&": "and", "|": "or"}


def _leaf(op: str, value: Any, token: Token) -> Node:
    return Node(op, (value,), token.start_pos or 0, token.end_pos or 0, 0)


def _is_text(node: Node) -> bool:
    return node.op == "literal" and isinstance(node.args[0], str)


def _node(op: str, args: tuple[Any, ...], first: Any, last: Any, nests: bool = True) -> Node:
    start = first.start if isinstance(first, Node) else first.start_pos
    end = last.end if isinstance(last, Node) else last.end_pos
    depth = max((arg.depth for arg in args if isinstance(arg, Node)), default=0) + nests
    if depth > NESTING:
        raise Invalid(
            f"the expression nests deeper than the limit of {NESTING} levels",
            start,
            code="past-limit",
        )
    return Node(op, args, start, end, depth)


@v_args(inline=True)
class _Nodes(Transformer[Token, Node]):
    """Turns a parse tree into nodes. A run of operators of one rank is one node, to save depth."""

    def _chain(self, *items: Any) -> Node:
        args = tuple(item if isinstance(item, Node) else str(item) for item in items)
        return _node("chain", args, items[0], items[-1], nests=False)

    comparison = sum = product = _chain

    def either(self, *items: Node) -> Node:
        return _node("or", items, items[0], items[-1], nests=False)

    def both(self, *items: Node) -> Node:
        return _node("and", items, items[0], items[-1], nests=False)

    def test(self, left: Node, *rest: Any) -> Node:
        return self._chain(left, " ".join(rest[:-1]), rest[-1])

    def power(self, base: Node, exponent: Node) -> Node:
        return _node("chain", (base, "^", exponent), base, exponent)

    def forall(self, body: Node, name: Token, items: Node) -> Node:
        return _node("forall", (body, str(name), items), body, items)

    def exists(self, body: Node, name: Token, items: Node) -> Node:
        return _node("exists", (body, str(name), items), body, items)

    def pick(self, opening: Token, body: Node, name: Token, *rest: Any) -> Node:
        return _node("pick", (body, str(name), *rest[:-1]), opening, rest[-1])

    def negate(self, word: Token, operand: Node) -> Node:
        return _node("not", (operand,), word, operand)

    def minus(self, sign: Token, operand: Node) -> Node:
        return _node("minus", (operand,), sign, operand)

    def key(self, owner: Node, key: Token) -> Node:
        return _node("index", (owner, _leaf("literal", str(key), key)), owner, key)

    def index(self, owner: Node, _opening: Token, key: Node, closing: Token) -> Node:
        return _node("index", (owner, key), owner, closing)

    def number(self, token: Token) -> Node:
        return _leaf("number", str(token), token)

    def string(self, token: Token) -> Node:
        return _leaf("literal", unquote(token), token)

    def regex(self, token: Token) -> Node:
        try:
            compile_regex(token[1:-1])
        except Invalid as invalid:
            invalid.offset, invalid.end = token.start_pos or 0, token.end_pos
            raise
        return _leaf("literal", token[1:-1], token)

    def name(self, token: Token) -> Node:
        if token in CONSTANTS:
            return _leaf("literal", CONSTANTS[token], token)
        return _leaf("name", str(token), token)

    def call(self, name: Token, _opening: Token, *rest: Any) -> Node:
        start, args = name.start_pos or 0, rest[:-1]
        if name not in FUNCTIONS:
            message, hint = f"there is no function '{name}'", f"there are {', '.join(FUNCTIONS)}"
            raise unknown_word(message, name, FUNCTIONS, start, hint, code="unknown-function")
        if len(args) not in FUNCTIONS[name].arities:
            *fewer, most = FUNCTIONS[name].arities
            wanted = " or ".join([*map(str, fewer), counted(most, "argument")])
            raise Invalid(
                f"{name}() takes {wanted}, not {len(args)}",
                start,
                end=rest[-1].end_pos,
                code="wrong-arguments",
            )
        if name == "conforms" and not _is_text(args[1]):
            raise Invalid(
                "conforms() takes the name of its schema file in quotes",
                args[1].start,
                end=args[1].end,
                code="wrong-arguments",
            )
        if name in SELECTOR_CHECKS and _is_text(selector := args[1]):
            try:
                SELECTOR_CHECKS[name](selector.args[0])
            except Invalid as invalid:
                message, end = invalid.message, selector.end
                raise Invalid(message, selector.start, end=end, code=invalid.code) from None
        return _node("call", (str(name), *args), name, rest[-1])

    def array(self, *items: Any) -> Node:
        return _node("array", items[1:-1], items[0], items[-1])

    def member(self, key: Token, value: Node) -> tuple[Node, Node]:
        return self.string(key), value

    def object(self, *items: Any) -> Node:
        flat = tuple(node for member in items[1:-1] for node in member)
        return _node("object", flat, items[0], items[-1])

    def group(self, opening: Token, inner: Node, closing: Token) -> Node:
        return _node("group", (inner,), opening, closing)


@cache
def _parser() -> Lark:
    return build_parser(grammar_text("expression"), _Nodes())


def walk(tree: Node) -> Iterator[tuple[Node, frozenset[str]]]:
    """Every node, from left to right, with the names that a loop binds around it."""
    stack: list[tuple[Node, frozenset[str]]] = [(tree, frozenset())]
    while stack:
        node, bound = stack.pop()
        yield node, bound
        if node.op in LOOPS:
            body, name, items, *conditions = node.args
            inner = bound | {name}
            stack += [*((test, inner) for test in conditions), (items, bound), (body, inner)]
        else:
            stack += [(arg, bound) for arg in reversed(node.args) if isinstance(arg, Node)]


def regexes_as_text(constraint: Constraint) -> Iterator[tuple[Node, Node]]:
    """The operands of each operation that takes a `/regular expression/` as plain text."""
    for node, _ in walk(constraint.tree):
        args = node.args if node.op == "chain" else ()
        for left, symbol, operand in zip(args[::2], args[1::2], args[2::2], strict=False):
            is_regex = operand.op == "literal" and constraint.text[operand.start] == "/"
            if is_regex and "matches" not in symbol and re.search(_SPECIAL, operand.args[0]):
                yield left, operand


def parse_constraint(text: str, span: Span) -> Constraint:
    tree = _parse(text)
    return Constraint(text, tree, span, *_reads(tree))


def parse_let(text: str, span: Span) -> Constraint:
    """The constraint for `NAME = EXPRESSION` or `NAME[KEY] = EXPRESSION`."""
    head = re.match(rf"\s*([^\W\d]\w*)(\[(?:{STRING}|[^=\"])*\])?\s*=(?!=)", text)
    if not head:
        hint = "write let name = expression, or let name[key] = expression"
        raise Invalid("a let needs a name, '=' and an expression", hint=hint, code="bad-let")
    name = head[1]
    if name in CONSTANTS or name == "not":
        raise Invalid(
            f"'{name}' is a word of the language, and cannot be a name",
            word=name,
            code="reserved-name",
        )
    # With spaces in the place of what comes before, offsets count from the start of the text.
    tree = _parse(" " * head.end() + text[head.end() :])
    if not head[2]:
        return Constraint(text, tree, span, *_reads(tree), binds=name)
    start, end = head.start(2) + 1, head.end(2) - 1
    key = _parse(" " * start + text[start:end])
    return Constraint(text, tree, span, *_reads(key, tree), binds=name, key=key)


@lru_cache(maxsize=1024)
def _parse(text: str) -> Node:
    try:
        return cast(Node, _parser().parse(text))
    except UnexpectedInput as error:
        raise _explained(error, text) from None


def _reads(*trees: Node) -> tuple[tuple[tuple[str, int], ...], tuple[str, ...]]:
    """The names that these read, each with its offset, and their schemas."""
    names: dict[str, int] = {}
    schemas = []
    for node, bound in chain.from_iterable(map(walk, trees)):
        if node.op == "name" and node.args[0] not in bound:
            names.setdefault(node.args[0], node.start)
        elif node.op == "call" and node.args[0] == "conforms":
            schemas.append(node.args[2].args[0])
    return tuple(names.items()), tuple(schemas)


def _explained(error: UnexpectedInput, text: str) -> Invalid:
    if getattr(getattr(error, "token", None), "type", "") == "$END":
        unclosed = [
            pair[0] for pair in ("()", "[]", "{}") if text.count(pair[0]) > text.count(pair[1])
        ]
        hint = f"a '{unclosed[0]}' is not closed" if unclosed else "a value must follow"
        return Invalid("the expression ends too early", len(text), hint, code="bad-expression")
    offset = error.pos_in_stream or 0
    word = re.split(r"(?<=.)(?:\W|(?<=\W))", text[offset:], maxsplit=1)[0]
    message, near = f"'{word}' makes no sense here", ""
    if re.search(r"<<\w|\{\{ *\w", text):
        hint = "a constraint uses a name as it is, without brackets"
        if found := re.search(r"<<(\w[\w.\[\]]*)>>|\{\{ *(\w+) *\}\}", text):
            bare = found[1] or found[2]
            return Invalid(
                message, found.start(), hint, end=found.end(), fix=bare, code="bad-expression"
            )
    elif re.match(r"let +\w+(\[.*\])? *=(?!=)", text):
        hint = "a let has no '*' before it"
    elif quoted := re.match(r"""['“]([^'"“”\\]*)['”]""", text[offset:]):
        end, fix = offset + quoted.end(), f'"{quoted[1]}"'
        return Invalid(message, offset, _HABITS[word], end=end, fix=fix, code="bad-expression")
    elif word == "!":
        return Invalid(
            message, offset, _HABITS[word], end=offset + 1, fix="not ", code="bad-expression"
        )
    elif not (hint := _HABITS.get(word, "")):
        near = _MEANT.get(word) or closest(word, set(_WORDS) - {word})
        hint = near and f"did you mean '{near}'?"
    # `&&` and `||` are mended as a whole, and a word needs the spaces that a sign does not.
    end = offset + len(word) * (1 + text.startswith(("&&", "||"), offset))
    if near.isalpha():
        near = " " * (text[offset - 1 : offset] != " ") + near + " " * (text[end : end + 1] != " ")
    return Invalid(message, offset, hint, end=end, fix=near or None, code="bad-expression")
