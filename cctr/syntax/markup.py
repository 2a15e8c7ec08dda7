"""Select from HTML with CSS and from XML with XPath. Each library is loaded at its first use."""

import re
from collections.abc import Callable
from typing import Any

from cctr.model.source import Invalid

_NAME = r"[^\W\d][\w.\-\u00b7\u0300-\u036f]*"
_TOKEN = rf"""\s*("[^"]*"|'[^']*'|{_NAME}(?::(?:{_NAME}|\*))?|[\d.]+(?:[eE][-+]?\d+)?|::|\S)"""
_CALL_OR_AXIS = r"\s*(?:\(|::)"
# After any of these, a name or a star selects nodes. After anything else, it is an operator.
_BEFORE_A_STEP = frozenset("@ :: ( [ , / | + - = ! < >".split())  # noqa: SIM905
_NODE_TYPES = ("comment", "node", "processing-instruction", "text")
_XPATH_FUNCTIONS = """boolean ceiling concat contains count false floor id lang last local-name name
    namespace-uri normalize-space not number position round starts-with string string-length
    substring substring-after substring-before sum translate true"""


def css(text: str, selector: str, attribute: str | None = None) -> list[str]:
    """The text of each element that matches, or the attribute's value in each that has it."""
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        found = LexborHTMLParser(text.removeprefix("\ufeff")).css(selector)
    except SelectolaxError:
        message = f"'{selector}' is not a CSS selector that cctr can read"
        raise Invalid(message, code="bad-selector") from None
    # An element comes once for each selector of a list that it matches.
    elements = {element.mem_id: element for element in found}.values()
    if attribute is None:
        return [element.text() for element in elements]
    return [
        value or ""
        for element in elements
        for name, value in element.attributes.items()
        if name.lower() == attribute.lower()
    ]


def xpath(text: str | None, query: str) -> list[str] | str | float | bool:
    """The strings that match, or the query's own value. Without a text, it is only checked."""
    from lxml import etree

    rewritten, prefixes = _in_any_namespace(query)
    # The text is decoded already, whatever its declaration says.
    parser = etree.XMLParser(encoding="utf-8", no_network=True, resolve_entities="internal")
    content = ("<_/>" if text is None else text).lstrip("\ufeff \t\r\n").encode(errors="replace")
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        is_endless = "amplification" in str(error)
        cause = "its entities expand without bound" if is_endless else error.msg
        raise Invalid(f"the text cannot be read as XML: {cause}", code="bad-xml") from None
    namespaces = {p: "urn:any" if text is None else _namespace_of(p, root) for p in prefixes}
    try:
        found = root.xpath(rewritten, namespaces=namespaces, smart_strings=False)
    except (etree.XPathError, ValueError) as error:
        raise _wrong_query(query, str(error)) from None
    return list(map(_string_of, found)) if isinstance(found, list) else found


def _wrong_query(query: str, cause: str) -> Invalid:
    return Invalid(f"'{query}' is not an XPath 1.0 query: {cause}", code="bad-selector")


def _in_any_namespace(query: str) -> tuple[str, set[str]]:
    """The query with each bare name matching in any namespace, and the prefixes that it uses."""
    pieces, prefixes, is_step = [], set(), True
    for found in re.finditer(_TOKEN, query):
        token, is_name = found[1], bool(re.match(rf"{_NAME}|\*", found[1]))
        follower = re.match(_CALL_OR_AXIS, query[found.end() :])
        if is_name and is_step and not follower and token != "*":
            prefix, has_prefix, _ = token.partition(":")
            if has_prefix:
                prefixes.add(prefix)
            pieces.append(found[0] if has_prefix else f" *[local-name()='{token}']")
        else:
            pieces.append(found[0])
        # The library would notice only in a document that leads it to the call.
        is_call = is_name and is_step and follower and "(" in follower[0]
        if is_call and token not in (*_NODE_TYPES, *_XPATH_FUNCTIONS.split()):
            raise _wrong_query(query, f"there is no function {token}()")
        is_step = not is_step if is_name else token in _BEFORE_A_STEP
    return "".join(pieces), prefixes - {"xml"}


def _namespace_of(prefix: str, root: Any) -> str:
    namespaces = {element.nsmap.get(prefix) for element in root.iter("*")} - {None}
    if len(namespaces) != 1:
        fault = "gives more than one meaning to" if namespaces else "does not declare"
        hint = "a name without a prefix matches in any namespace"
        raise Invalid(f"the XML {fault} the prefix '{prefix}'", hint=hint, code="bad-xml")
    return str(namespaces.pop())


def _string_of(node: Any) -> str:
    """The library gives a text or an attribute as a string, and a namespace as a pair."""
    if isinstance(node, str | tuple):
        return node if isinstance(node, str) else str(node[1])
    is_element = isinstance(node.tag, str)
    return str(node.xpath("string()") if is_element else node.text or "")


# For each function that takes a selector, a call that raises Invalid if the selector is wrong.
SELECTOR_CHECKS: dict[str, Callable[[str], object]] = {
    "css": lambda selector: css("", selector),
    "xpath": lambda query: xpath(None, query),
}
