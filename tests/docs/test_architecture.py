"""docs/architecture.md says what the code does, and the code keeps to its limits."""

import ast
import re

from harness import ROOT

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
