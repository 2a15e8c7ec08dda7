"""What `-u` does to the file on disk."""

import os
import re

import pytest
from harness import case
from inprocess import edited

from cctr.model.observation import Refused

STALE, FRESH = case("echo new", "old"), case("echo new", "new")


def test_the_update_is_reported_in_the_classic_words_and_the_next_run_passes(project):
    table = case("echo <<n>>", "old", name="row", directives=["%each", "| n |", "| 1 |"])
    outcome = project.corpus(STALE + FRESH, "-u")
    assert (outcome.code, (project / "s/t.txt").read_text()) == (1, FRESH * 2)
    assert "Updated: s/t.txt\n↺ s: 1/2 tests passed" in outcome.out
    assert re.search(r"Summary: 1 left unchanged, 1 updated, 0 skipped in \S+\n$", outcome.out)
    assert project.run("s", "-u").code == 0

    outcome = project.corpus(STALE + table, "-u")
    assert (outcome.code, (project / "s/t.txt").read_text()) == (1, FRESH + table)
    assert "s/t.txt:12:1: not updated: the text that differs is not a cell" in outcome.out
    assert "0 left unchanged, 1 updated, 1 failed" in outcome.out


def test_a_link_stays_a_link_and_the_file_keeps_its_mode(project):
    real = project.write("shared/real.txt", STALE)
    real.chmod(0o750)
    (project / "s").mkdir()
    (project / "s/t.txt").symlink_to(real)
    assert project.run("s", "-u").code == 1
    assert (real.read_text(), real.stat().st_mode & 0o777) == (FRESH, 0o750)
    assert (project / "s/t.txt").is_symlink()
    assert os.listdir(real.parent) == ["real.txt"]


def test_a_file_that_was_edited_meanwhile_is_not_written(project):
    text = STALE + case('echo >> "$CCTR_TEST_PATH/t.txt"')
    outcome = project.corpus(text, "-u")
    assert (outcome.code, (project / "s/t.txt").read_text()) == (1, f"{text}\n")
    assert "s/t.txt: not updated: the file was edited while its cases ran" in outcome.out
    assert os.listdir(project / "s") == ["t.txt"]


def test_skips_known_bugs_and_cases_not_selected_are_left_alone(project):
    others = (
        case("echo SKIP: later >&2; exit 1", "old", name="in", directives=["%exit any"])
        + case("echo new", "old", name="in", directives=["%xfail(bug)"])
        + case("echo new", "old", name="out")
    )
    project.corpus(others + case("echo new", "old", name="in"), "-u", "-p", "in")
    assert (project / "s/t.txt").read_text() == others + case("echo new", "new", name="in")


def test_standard_input_cannot_be_updated(project):
    outcome = project.run("-", "-u", stdin=STALE)
    assert (outcome.code, "not updated: it came from standard input" in outcome.out) == (1, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"---\r\nkept\nold\r\n\r\n", b"---\r\nkept\nb\r\nc\r\n\r\n"),
        (b"---\r\nold", b"---\r\nkept\r\nb\r\nc"),
        (b"--- \nold\n \n--- \nwhere\n* true", b"--- \nkept\nb\nc\n \n--- \nwhere\n* true"),
    ],
)
def test_line_ends_and_what_follows_the_block_stay(old, new):
    head = b"\xef\xbb\xbf===\na\r\n===\nrun\n"
    assert edited(head + old, "t.txt", {1: "kept\nb\nc"}) == head + new


@pytest.mark.parametrize("block", ["a\n---\nb", "a\n" + FRESH, "a\n", "a\r", "a\0"])
def test_a_block_that_would_not_read_back_is_refused(block):
    with pytest.raises(Refused):
        edited(STALE.encode(), "t.txt", {1: block})


def console(*lines):
    return "\n".join(["```console", *lines, "```\n"])


@pytest.mark.parametrize(("text", "reason"), [
    (console("$ V=7", "$ exit 0", "$ true", "$ echo v=$V", "v=7"), "had ended before line 4"),
    (console("$ cd nowhere", "$ echo new", "old"), "line 2 of the same shell did not pass"),
    (console("$ echo a", "a", "# now b", "$ true"), "Hint: '# now b' looks like a comment"),
    (console("$ cat > c <<EOF", "[db]", "EOF"), "here-document has no line '> EOF'"),
    (console("$ echo '> p@1 test'", "> p@1 test", "ok"), 'for output, write <<">">>'),
    (case("%output stderr\necho hi", "TODO"), "its command begins with a directive"),
])  # fmt: skip
def test_a_slip_is_explained_and_not_written_over(project, text, reason):
    document = project.write("d.md", text)
    outcome = project.run("d.md", "-u")
    assert (outcome.code, document.read_text()) == (1, text)
    assert reason in outcome.out


def test_a_failure_that_is_mended_does_not_hold_up_its_shell(project):
    document = project.write("d.md", console("$ echo a", "old", "$ echo b", "old"))
    project.run("d.md", "-u")
    assert document.read_text() == console("$ echo a", "a", "$ echo b", "b")


def test_a_block_that_is_more_than_the_output_is_shown(project):
    outcome = project.corpus(case("echo took 3 ms, 2 errors", "took <<_>> ms"), "-u")
    assert "New block:\n  | took <<_>> ms, 2 errors\n" in outcome.out


def test_a_directive_is_not_recorded_as_a_command(project):
    outcome = project.run("--record", "%exit 1\ntrue", "s/t.txt")
    assert (outcome.code, (project / "s/t.txt").exists()) == (1, False)
    assert "begins with a directive" in outcome.err


def chain(word):
    return {
        "s/_setup.txt": case("echo made shop 3", f"{word} shop <<shop: int>>"),
        "s/t.txt": case(
            "echo made order <<shop>>7", f"{word} order <<id: int>>", directives=["%require"]
        )
        + case("echo <<id>>1", "<<receipt: int>>")
        + case("echo made for <<receipt>>", f"{word} for <<=receipt>>"),
    }


def write_all(project, files):
    for path, text in files.items():
        project.write(path, text)


def read_all(project, files):
    return {path: (project / path).read_text() for path in files}


def test_one_run_mends_a_chain_of_captures(project, cctr):
    write_all(project, chain("built"))
    assert cctr("s", "-u").code == 1
    assert read_all(project, chain("built")) == chain("made")
    assert cctr("s", "--strict").code == 0


def test_what_ran_on_a_declined_capture_is_not_written(project):
    files = chain("built")
    files["s/_setup.txt"] = chain("made")["s/_setup.txt"]
    files["s/t.txt"] = files["s/t.txt"].replace("%require\n", "")
    write_all(project, {**files, "s/t.txt": files["s/t.txt"] + STALE})
    outcome = project.run("s", "--review", stdin="n\na\n")
    assert (project / "s/t.txt").read_text() == files["s/t.txt"] + FRESH
    assert "not updated: it ran on what s/t.txt:1 captured" in outcome.out


def test_a_guard_that_is_revised_still_stops_what_follows(project, cctr):
    guard = case("echo production", "staging", directives=["%require"])
    project.write("s/t.txt", guard + case('touch "$HERE/ran"'))
    cctr("s", "-u")
    assert not (project / "ran").exists()


def test_a_secret_that_a_revised_block_captures_is_not_shown_or_written(project, cctr):
    first = case("echo new key is $((7654321 * 1234567))", "key is <<key: int>>")
    path = project.write("s/t.txt", "%secret key\n\n" + first + case("echo <<key>>", "old"))
    outcome = cctr("s", "-u", "-vv")
    assert str(7654321 * 1234567) not in outcome.text + path.read_text()


DYING = case("sleep 600 & echo $! > $HERE/pid; echo up; wait", name="db", directives=[
    "%service db", "%ready log /up/",
])  # fmt: skip


@pytest.mark.parametrize("place", ["s/a", "s"])
def test_nothing_is_written_in_a_suite_whose_service_died(project, cctr, place):
    project.write(f"{place}/_setup.txt", "%shared\n\n" + DYING)
    files = {"s/a/t.txt": STALE, "s/a/u.txt": case("kill $(cat $HERE/pid); sleep 0.1") + STALE}
    write_all(project, {**files, "other/t.txt": STALE})
    outcome = cctr("s/a", "other", "-u")
    assert "not updated: its suite had an error outside its cases" in outcome.out
    assert read_all(project, files) == files
    assert (project / "other/t.txt").read_text() == FRESH


@pytest.mark.parametrize(("name", "text"), [
    ("d.md", console("$ echo a", "old", "", "Prose.", "", "```console", "$ echo b", "b")),
    ("d.md", console("$ echo a", "old") + "```consol\n$ true\n```\n"),
    ("t.txt", STALE + case("true", "a\nwhere\n* true")),
    ("t.txt", STALE + case("%exit 1\nfalse")),
])  # fmt: skip
def test_nothing_is_written_in_a_file_whose_structure_drew_a_warning(project, cctr, name, text):
    path, beside = project.write(f"s/{name}", text), project.write("s/u.txt", STALE)
    assert "not updated: its file may not be read as it is meant" in cctr(path, beside, "-u").out
    assert (path.read_text(), beside.read_text()) == (text, FRESH)


@pytest.mark.parametrize(
    "line", [" $ echo b", "$echo b", "\t$ ./run", "(env) me@host:~$ ls", "% ls"]
)
def test_a_line_that_looks_like_a_command_is_never_deleted(project, cctr, line):
    path = project.write("d.md", text := console("$ echo a", "a", line, "b"))
    assert "looks like a command" in cctr("d.md", "-u").out
    assert path.read_text() == text


@pytest.mark.parametrize("below", ["", "```sh\nls\n```\n", "```\nls\n```\n", "~~~\n"])
def test_prose_below_a_fence_that_lacks_its_end_is_kept(project, cctr, below):
    path = project.write("d.md", text := f"```console\n$ echo a\na\n\nProse.\n\n{below}")
    assert "may not be read as it is meant" in cctr("d.md", "-u").out
    assert path.read_text() == text


def test_a_case_whose_delimiters_are_too_short_is_kept(project, cctr):
    path = project.write("s/t.txt", text := STALE + "==\nb\n==\necho y\n--\ny\n")
    assert "of another length" in cctr("s", "-u").out
    assert path.read_text() == text


def test_a_price_or_a_variable_is_no_command(project, cctr):
    path = project.write("s/t.txt", case("echo new", "$5\n$ 5.00\n$HOME"))
    cctr("s", "-u")
    assert path.read_text() == FRESH
