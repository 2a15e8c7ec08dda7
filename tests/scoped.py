"""A corpus with every kind of scope, and the order in which it must be cleaned up."""

from harness import case
from running import note

ROWS = ["%each", "| n |", "| 1 |", "| 2 |"]
FILES = ("a-x", "a-y", "b-z")
# Those that a whole run writes into the journal.
LINES = 22


def write_scoped(project):
    def owing(name, *more):
        undo = f"%defer {note('undo', name)}"
        return case(f"{note('make', name)}", directives=[undo, *more])

    def suite(path, name, top="", service=""):
        setup = case(f"{note('up', name)}", directives=[f"%defer {note('settle', name)}"])
        project.write(f"{path}/_setup.txt", top + service + setup)
        project.write(f"{path}/_teardown.txt", case(note("down", name)))

    server = case("sleep 600 & wait", directives=["%service s", "%ready if: true"])
    suite("c", "shared", "%shared\n", server)
    suite("c/a", "a", "%independent files\n")
    suite("c/b", "b")
    project.write(
        "c/a/x.txt", server.replace("service s", "service own") + owing("a-x <<n>>", *ROWS)
    )
    project.write("c/a/y.txt", owing("a-y <<n>>", "%independent cases", *ROWS))
    project.write("c/b/z.txt", owing("b-z <<n>>", "%independent cases", *ROWS) + case(note("late")))


def assert_cleaned_up(journal, story, cut_off=0):
    """`cut_off` is how many steps a kill may have cut off, which are then run again."""
    cleanup = [line for line in journal if line.startswith(("undo", "down", "settle"))]
    assert len(cleanup) - len(set(cleanup)) <= cut_off, story
    for line in journal:
        verb, _, name = line.partition(" ")
        owed = {"make": ["undo"], "up": ["down", "settle"]}.get(verb, [])
        assert all(f"{other} {name}" in cleanup for other in owed), story
    for file in FILES:
        suite = file[0]
        order = [f"undo {file} 2", f"undo {file} 1", f"down {suite}", f"settle {suite}"]
        order += ["down shared", "settle shared"]
        seen = list(dict.fromkeys(line for line in cleanup if line in order))
        assert seen == [line for line in order if line in seen], story
