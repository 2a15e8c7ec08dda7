"""docs/architecture.md says what the code does, and the code keeps to its limits."""

import ast
import re
from importlib import import_module

import pytest
from harness import ROOT

from cctr.directives.entry import Entry
from cctr.directives.registry import REGISTRY
from cctr.model.settings import Action

SOURCE = ROOT / "cctr"
TREES = {path: ast.parse(path.read_text()) for path in SOURCE.rglob("*.py")}
PACKAGES = {path.name for path in SOURCE.iterdir() if (path / "__init__.py").exists()}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "import_module":
            yield ast.unparse(node.args[0]).lstrip("f'")


def imports_of(package):
    trees = (tree for path, tree in TREES.items() if path.is_relative_to(SOURCE / package))
    names = (re.match(r"cctr\.(\w+)", name) for tree in trees for name in imported(tree))
    return {name[1] for name in names if name} & PACKAGES - {package}


def test_the_page_lists_every_package_with_what_it_imports():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"(?m)^\| `(\w+)` \| [^|]+ \| ([^|]+) \|$", page)
    listed = {package: set(re.findall(r"`(\w+)`", imports)) for package, imports in rows}
    assert listed == {package: imports_of(package) for package in PACKAGES}


def test_few_imports_stand_inside_functions():
    def is_import(node):
        is_call = isinstance(node, ast.Call) and ast.unparse(node.func) == "import_module"
        is_fixed = is_call and isinstance(node.args[0], ast.Constant)
        return is_fixed or isinstance(node, ast.Import | ast.ImportFrom)

    inside = {
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path, tree in TREES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for node in filter(is_import, ast.walk(function))
    }
    assert len(inside) <= 35, sorted(inside)


def test_the_command_line_stays_thin():
    assert sum(path.read_text().count("\n") for path in (SOURCE / "cli").glob("*.py")) <= 1000


def test_the_tests_are_laid_out_like_the_source():
    assert {path.parent.name for path in ROOT.glob("tests/*/test_*.py")} >= PACKAGES - {"model"}


# The owners, and the packages that see neither a case nor a directive.
MAY_KNOW = ("drivers", "directives", "openapi", "syntax", "process", "redact")
DECLARED = {
    name: value
    for path in (SOURCE / "directives/families").glob("*.py")
    for name, value in vars(import_module(f"cctr.directives.families.{path.stem}")).items()
    if name.isupper()
}
ENTRIES = [name for name, value in DECLARED.items() if isinstance(value, Entry)]
ACTIONS = {name: value for name, value in DECLARED.items() if isinstance(value, Action)}
KIND, NAME, STATUS = "a kind of case", "a directive's name", "a status of HTTP"
TRAITS = r"[\w.]*(action\.(driver|directive|slips|read|language)|\.status_lines)"
# What no operand of a comparison may match.
COMPARED = {
    KIND: rf"^({TRAITS}|[\w.]+\.action)$|(?<![.'])\b({'|'.join(ACTIONS)})\b",
    NAME: rf"\b({'|'.join(ENTRIES)})\.name\b|'%({'|'.join(REGISTRY)})\b",
}
STATUSES = {101, 200, 300, 400, 404, 410, 500, 600}


def conditions_in(node):
    """The expressions whose truth this node tests."""
    if isinstance(node, ast.If | ast.IfExp | ast.While):
        return [node.test]
    if isinstance(node, ast.comprehension):
        return node.ifs
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return [node.operand]
    return node.values if isinstance(node, ast.BoolOp) else []


def asked_by_comparison(node):
    texts = [ast.unparse(operand) for operand in (node.left, *node.comparators)]
    constants = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
    for what, pattern in COMPARED.items():
        if any(re.search(pattern, text) for text in texts):
            yield what
    if constants & REGISTRY.keys() and any(text.endswith(".name") for text in texts):
        yield NAME
    if constants & STATUSES and re.search("status|code|ending", " ".join(texts)):
        yield STATUS


def asked_by(node, serves_one_kind):
    """What this node asks that only a driver or a directive should know."""
    match node:
        case ast.Compare():
            yield from asked_by_comparison(node)
        case ast.Name(id="begins_with_method" | "Answered" | "Unanswered"):
            yield KIND
        case ast.Attribute(attr="head") if ast.unparse(node.value) != "self":
            yield KIND
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(items) if items[1:]:
            words = (item.value if isinstance(item, ast.Constant) else "" for item in items)
            if all(str(word).removeprefix("%") in REGISTRY for word in words):
                yield NAME
    for test in (test for test in conditions_in(node) if isinstance(test, ast.Attribute)):
        if re.fullmatch(TRAITS, ast.unparse(test)) or (
            test.attr == "parsed" and not serves_one_kind
        ):
            yield KIND


def questions_in(tree, serves_one_kind=False):
    for node in ast.walk(tree):
        yield from ((node, what) for what in asked_by(node, serves_one_kind))


def test_only_drivers_and_directives_know_the_kinds_of_case_and_the_directives():
    of_one_kind = {SOURCE / "plan" / "slips" / f"{action.slips}.py" for action in ACTIONS.values()}
    asked = [
        f"{path.relative_to(ROOT)}:{getattr(node, 'lineno', 0)} asks about {what}"
        for path, tree in TREES.items()
        if path.relative_to(SOURCE).parts[0] not in MAY_KNOW
        for node, what in questions_in(tree, path in of_one_kind)
        # The model says once what the status of an exchange, or of an operation, means.
        if not (what == STATUS and path.is_relative_to(SOURCE / "model"))
    ]
    assert not asked


@pytest.mark.parametrize(
    "source",
    [
        "case.action is REQUEST",
        "case.action in (COMMAND, TERMINAL)",
        "case.action.driver == 'http'",
        "case.action.language is Language.SHELL",
        "a if case.action.read else b",
        "not case.parsed",
        "a and seen.status_lines",
        "str(observation.head)",
        "begins_with_method(text)",
        "isinstance(seen, Answered)",
        "200 <= exchange.status < 300",
        "seen.ending in (404, 410)",
        "item.name == EXIT.name",
        "EACH.name in directives",
        "item.name != 'skip'",
        "'%silent' in lines",
        "{'one-shell': '', 'exit': '0'}",
    ],
)
def test_each_way_to_ask_is_noticed(source):
    assert list(questions_in(ast.parse(source)))
