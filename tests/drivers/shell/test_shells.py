"""Fresh shells, the shared shell, and the text that their output becomes."""

import pytest
from harness import case
from running import IS_OLD_BASH, SHELLS, assert_passes, failure, verdicts

from cctr.drivers.output import clean


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        (b"\x1b[1;31mred\x1b[0m\x1b(B\x1b7", "red"),
        (b"\x1b]0;title\x07a\x1b]8;;url\x1b\\b", "ab"),
        (b"ok\n\x1b]0;title\nFATAL\x07", "ok\n]0;title\nFATAL"),
        (b"\x1b[", "["),
        (b"a\r\n\tb\x00\x7f\xc2\x85", "a\n\tb"),
        (b"caf\xe9 caf\xc3\xa9", "caf\\xe9 café"),
    ],
)
def test_cleaning(written, seen):
    assert clean(written) == seen


@pytest.mark.parametrize("top", ["", "%one-shell\n"])
@pytest.mark.parametrize("shell", SHELLS)
def test_every_shell_runs_a_command_alike(project, shell, top):
    size = 3_000_000
    outcome = project.corpus(
        f"%shell {shell}\n{top}"
        + case("echo a >&2; echo b > /dev/stderr; echo out", "out\na\nb")
        + case("cat; echo end; echo; echo", "end")
        + case("seq 50000; seq 50000 >&2", "<<all>>", where=["len(all) > 500000"])
        + case(f": {'x' * 200_000}\necho long", "long")
        + case(f"printf %{size}s x", "<<big: string>>")
        + case("printf %s <<big>> | wc -c", "<<n>>", where=[f"n == {size}"])
        + case("false\necho unreached", directives=["%exit 1", "%silent"])
        + case("-x", directives=["%exit 127"])
        + case("cat <<EOF # note\nlast\nEOF", "last")
        + case("echo 'unclosed", directives=["%exit nonzero"]),
        "--strict",
        stdin="for the runner",
    )
    assert_passes(outcome, 10)


def test_a_corpus_is_utf8_whatever_the_locale(project):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "B": "ü"}
    cases = (
        case("echo café $A $B", "café € ü", directives=["%env A=€", *how]) for how in ([], ["%pty"])
    )
    assert_passes(project.corpus("".join(cases), env=ascii_only), 2)


def test_a_fresh_shell_keeps_nothing(project):
    assert_passes(project.corpus(case("x=1; cd /") + case('test "$PWD$x" = "$CCTR_WORK_DIR"')), 2)


def test_values_that_no_shell_can_take_are_refused(project):
    outcome = project.corpus(
        case(r"""printf %s '["a\u0000b", "\ud800"]'""", "<<v: json array>>")
        + case("echo <<v[0]>>", name="nul")
        + case("echo <<v[1]>>", name="half")
        + case("echo <<v>>", name="other shell", directives=["%shell powershell"])
    )
    assert "NUL" in failure(outcome, "nul")
    assert "surrogate" in failure(outcome, "half")
    assert "references need bash, sh or zsh" in failure(outcome, "other shell")
    assert not list(project.tmp.iterdir())


@pytest.mark.skipif(IS_OLD_BASH, reason="bash 3.2 has no associative arrays")
def test_only_an_associative_array_takes_text_as_its_key(project):
    key = case("echo 'a[$(touch ran)]'", "<<key>>", name="key")
    use = 'm[<<key>>]=1; test "${m[<<key>>]}" = 1; test ! -e ran'
    cases = case(f"declare -A m; {use}", name="keyed") + case(use, name="indexed")
    outcome = project.corpus(key + cases, "-v")
    assert verdicts(outcome) == {"key": "passed", "keyed": "passed", "indexed": "failed"}
    assert "stands in shell arithmetic" in failure(outcome, "indexed")
