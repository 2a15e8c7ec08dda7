"""Read each report as the programs that it is written for do."""

import re
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from markdown_it import MarkdownIt


def junit(text):
    """The root, once every total is seen to agree with the elements below it."""
    root = ElementTree.fromstring(text.encode())
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for group in (root, *root):
        for attribute, tag in tags.items():
            assert int(group.get(attribute)) == len(group.findall(f".//{tag}")), attribute
    return root


class Point(NamedTuple):
    ok: bool
    description: str
    directive: str


def tap(text):
    """The test points, once every line is seen to be TAP and the plan to hold."""
    version, plan, *lines = text.splitlines()
    assert version == "TAP version 13"
    points = []
    for line in lines:
        point = re.fullmatch(r"(not )?ok (\d+) - ((?:[^\\#]|\\.)*)(?:# (SKIP|TODO).*)?", line)
        if point:
            assert int(point[2]) == len(points) + 1
            description = re.sub(r"\\(.)", r"\1", point[3]).rstrip(" ")
            points.append(Point(not point[1], description, point[4] or ""))
        else:
            assert re.fullmatch(r'# .*|  (---|\.\.\.|\w+: (\d+|"([^"\\]|\\.)*"))', line), line
    assert plan.partition(" #")[0] == f"1..{len(points)}"
    return points


def annotations(text):
    found = []
    for line in text.splitlines():
        level, listed, message = re.fullmatch(r"::(\w+) ([^:]*)::(.*)", line).groups()
        pairs = (pair.partition("=") for pair in listed.split(","))
        properties = {name: unquote(value) for name, _, value in pairs}
        assert properties.keys() <= {"file", "line", "col", "title"}
        found.append({"level": level, "message": unquote(message), **properties})
    return found


def markdown(text):
    return Elements(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


class Elements(HTMLParser):
    """The tags of a page in order, and the text that each kind holds."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], {}
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if self.tags and data.strip():
            self.texts.setdefault(self.tags[-1], []).append(data.strip())
