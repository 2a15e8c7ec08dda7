"""The reference pages say what the registry, the functions and the flags say.

Run this file as a script to bring their generated parts up to date.
"""

import re
from pathlib import Path

import pytest

from cctr.cli.flags import GROUPS
from cctr.directives.registry import FAMILIES
from cctr.syntax.expression import FUNCTIONS

DOCS = Path(__file__).resolve().parents[2] / "docs"
GENERATED = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def directive_tables():
    def row(entry):
        return ["<br>".join(f"`{form}`" for form in entry.forms), entry.help, entry.reach.value]

    entries = (entry for family in FAMILIES.values() for entry in family)
    return {"directives": table(["Directive", "Meaning", "Scope"], map(row, entries))}


def function_tables():
    rows = ([f"`{function.form}`", function.help] for function in FUNCTIONS.values())
    return {"functions": table(["Function (`?` may be left out)", "Gives"], rows)}


def flag_tables():
    def row(option):
        spelling = ", ".join(option.opts) + (f" {option.metavar}" if option.metavar else "")
        return [f"`{spelling}`", option.help]

    return {name: table(["Flag", "Meaning"], map(row, group)) for name, group in GROUPS.items()}


SOURCES = {
    "directives.md": directive_tables,
    "format.md": function_tables,
    "command-line.md": flag_tables,
}


def regenerated(name):
    tables = SOURCES[name]()
    text = GENERATED.sub(lambda m: m[1] + tables.pop(m[2]) + m[3], (DOCS / name).read_text())
    assert not tables, f"{name} has no place for {list(tables)}"
    return text


@pytest.mark.parametrize("name", SOURCES)
def test_a_reference_page_is_current(name):
    assert (DOCS / name).read_text() == regenerated(name)


if __name__ == "__main__":
    for page in SOURCES:
        (DOCS / page).write_text(regenerated(page))
