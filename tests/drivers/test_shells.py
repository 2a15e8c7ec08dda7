"""Fresh shells, the shared shell, and the text that their output becomes."""

import pytest
from harness import case
from running import SHELLS, assert_passes, failure, verdicts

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
        + case("echo 'unclosed", directives=["%exit nonzero"])
        + case("cat <<EOF # note\nlast\nEOF", "last"),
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


@pytest.mark.parametrize("shell", SHELLS)
def test_one_shell_keeps_its_state_for_the_file(project, shell):
    project.write("s/lib.sh", "loads=$((loads + 1))\n")
    project.write("s/u.txt", "%one-shell\n" + case('echo "${x-none}"', "none"))
    outcome = project.corpus(
        f"%shell {shell}\n%one-shell\n%source lib.sh\n"
        + case("echo one two", "<<a>> <<b>>")
        + case("mkdir d; cd d; x=5; export E=1; f() { echo <<a>> $x; }; exec 3>three")
        + case('echo <<b>> $loads; f; basename "$PWD"; echo >&3', "two 1\none 5\nd")
        + case("echo $A $E", "it's 1", directives=["%env A=it's"])
        + case('echo "${A-unset}"', "unset")
        + case(
            "echo ${x-other}", "other", directives=[f"%shell {'sh' if shell != 'sh' else 'bash'}"]
        )
        + case("exec >/dev/null 2>&1 </dev/zero; set +e; PATH=/nowhere")
        + case("echo() { false; }")
        + case("printf $x", "5"),
        "--strict",
    )
    assert_passes(outcome, 10)
    assert "new shell" not in outcome.out


@pytest.mark.parametrize("shell", SHELLS)
def test_a_background_job_of_the_shared_shell_is_no_part_of_later_output(project, shell):
    def awaiting(file):
        return f"until test -e {file}; do sleep 0.01; done"

    cases = [case("set -u")]
    for n in (1, 2):
        cases.append(case(f"({awaiting(f'go{n}')}; seq 50000; echo >&2; touch done{n}) &"))
        cases.append(case(f"touch go{n}; {awaiting(f'done{n}')}; echo a >&2; echo b", "b\na"))
    top = f"%shell {shell}\n%one-shell\n%timeout 999999999h\n"
    outcome = project.corpus(top + "".join(cases))
    assert_passes(outcome, 5)
    assert "new shell" not in outcome.out


def test_tracing_in_one_shell_shows_only_the_case(project):
    cases = case("set -x") + case("echo hi", "hi\n<<depth: /\\++/>> echo hi")
    assert_passes(project.corpus("%one-shell\n" + cases), 2)


def test_after_a_case_ends_the_shared_shell_the_next_gets_a_new_one(project):
    endings = {
        "exits": ("exit 0", [], "passed"),
        "becomes another": ("exec sh -c 'sleep 0.05; exit 3'", ["%exit 3"], "passed"),
        "fails": ("false; true", [], "failed"),
        "fails in a pipe": ("false | true", [], "failed"),
        "is killed": ("kill -KILL $$", ["%exit any"], "failed"),
        "hangs": ("sleep 600", ["%timeout 100ms"], "failed"),
    }
    cases = "".join(
        case(f"x=1; {command}", name=name, directives=how) + case("echo ${x-new}", "new")
        for name, (command, how, _) in endings.items()
    )
    outcome = project.corpus("%one-shell\n" + cases, "-v")
    assert verdicts(outcome) == {"a": "passed"} | {name: row[2] for name, row in endings.items()}
    assert "8 passed, 4 failed" in outcome.out
    assert outcome.out.count("this one got a new shell") == len(endings)
    assert "SIGKILL" in failure(outcome, "is killed")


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


def test_only_an_associative_array_takes_text_as_its_key(project):
    key = case("echo 'a[$(touch ran)]'", "<<key>>", name="key")
    use = 'm[<<key>>]=1; test "${m[<<key>>]}" = 1; test ! -e ran'
    cases = case(f"declare -A m; {use}", name="keyed") + case(use, name="indexed")
    outcome = project.corpus(key + cases, "-v")
    assert verdicts(outcome) == {"key": "passed", "keyed": "passed", "indexed": "failed"}
    assert "stands in shell arithmetic" in failure(outcome, "indexed")
