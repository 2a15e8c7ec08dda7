"""`%one-shell`: a case fails as it would in a fresh shell, and the shell lives on."""

import pytest
from harness import case
from running import IS_OLD_BASH, SHELLS, assert_passes, failure, verdicts

# What each prints, and its status, under `set -e`.
FAILURES = {
    "false; echo no": ("", 1),
    "echo a; sh -c 'exit 3'\necho no": ("a", 3),
    "for i in 1 2; do while :; do false; echo no; done; done; echo no": ("", 1),
    "f() { false; echo goes on; }; if f; then false; fi; echo no": ("goes on", 1),
    "echo 'false; echo no' > lib; . ./lib; echo no": ("", 1),
    "f() { . ./lib; echo no; }; f 2>&-; echo no": ("", 1),
    "eval 'false; echo no'; echo no": ("", 1),
    "{ false; echo no; } > file 2>&1; echo no": ("", 1),
    "v=$(exit 5); echo no": ("", 5),
    "f() { false && true; }; f; echo no": ("", 1),
    "f() { return 3; }; f\necho no; exit 0": ("", 3),
    "f() { g; echo no; }; g() { for i in 1 2; do return 3; done; }; f; echo no": ("", 3),
    "f() { g; echo no; }; g() { false; echo no; }; f; echo no": ("", 1),
    "false && true": ("", 1),
    "! true": ("", 1),
    "set +e; false; echo goes on; (exit 6)": ("goes on", 6),
    "false || echo handled; false; echo no": ("handled", 1),
}
SUBSHELL_FAILURES = {
    "f() { echo in; g; echo no; }; g() { (exit 4); echo no; }; f; echo no": ("in", 4),
    "(false; echo no); echo no": ("", 1),
}
ZSH_FAILURES = {
    "f() { () { emulate -L zsh; return 3; }; echo no; }; f\necho no": ("", 3),
    "{ false; } always { echo no; }; echo no": ("", 1),
    "f() { emulate -L zsh; false; echo on; (exit 4); }; f\necho no": ("on", 4),
    "f() { emulate -L zsh; () { return 3; }; }; f\necho no": ("", 3),
    "f() { emulate -L zsh; false; true; }; f; echo on\nfalse": ("on", 1),
    "f() { emulate -L zsh; false; }; set +e; f; echo on\n(exit 2)": ("on", 2),
    "f() { emulate -L zsh; trap 'echo own' EXIT; false; true; }; f\nfalse": ("own", 1),
    "f() { emulate -L zsh; trap 'echo $?' EXIT; false; (exit 3); }; f\necho no": ("3", 3),
    "f() { emulate -L zsh; TRAPEXIT() { echo own }; false; }; f\necho no": ("own", 1),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_failing_command_ends_its_case_and_not_the_shell(project, cctr, shell):
    def failing(command, output, status):
        return case(command, output, directives=[f"%exit {status}", *["%silent"] * (not output)])

    known = FAILURES | (ZSH_FAILURES if shell == "zsh" else {})
    known |= {} if shell == "bash" and IS_OLD_BASH else SUBSHELL_FAILURES
    failures = [
        failing(command, *ending)
        for command, ending in known.items()
        if shell != "zsh" or ". ./lib" not in command
    ]
    project.write("s/fresh.txt", f"%shell {shell}\n" + "".join(failures))
    still = case('echo "$kept ${PWD##*/} $(old)"', "yes d function")
    project.write(
        "s/shared.txt",
        f"%shell {shell}\n%one-shell\n"
        + case("mkdir d; cd d; kept=yes; old() { echo function; }; set -u")
        + "".join(failing + still for failing in failures),
    )
    assert_passes(cctr("s", "--strict"), 3 * len(failures) + 1)


@pytest.mark.parametrize("shell", SHELLS)
def test_each_case_starts_with_the_runners_options(project, cctr, shell):
    loosen, pipe = ("set +e", "false") if shell == "sh" else ("set +eo pipefail", "false | cat")
    cases = case(loosen) + case(f"{pipe}\necho no", directives=["%exit 1", "%silent"])
    project.write("s/t.txt", f"%shell {shell}\n%one-shell\n{cases}")
    assert_passes(cctr("s", "--strict"), 2)


@pytest.mark.parametrize("shell", SHELLS)
def test_the_shell_keeps_its_state_for_the_file(project, cctr, shell):
    project.write("s/lib.sh", "loads=$((loads + 1))\n")
    project.write("s/u.txt", "%one-shell\n" + case('echo "${x-none}"', "none"))
    other = "sh" if shell != "sh" else "bash"
    project.write(
        "s/t.txt",
        f"%shell {shell}\n%one-shell\n%source lib.sh\n"
        + case("echo one two", "<<a>> <<b>>")
        + case("mkdir d; cd d; x=5; export E=1; f() { echo <<a>> $x; }; exec 3>three")
        + case('echo <<b>> $loads; f; basename "$PWD"; echo >&3', "two 1\none 5\nd")
        + case("echo $A $E", "it's 1", directives=["%env A=it's"])
        + case('echo "${A-unset}"', "unset")
        + case("echo ${x-other}", "other", directives=[f"%shell {other}"])
        + case("set -a; IFS=:")
        + case("y=1; env | grep -e ^y= -e ^__cctr", "y=1")
        + case("exec >/dev/null 2>&1 </dev/zero; set +e; PATH=/nowhere")
        + case("echo() { false; }; read() { false; }")
        + case("printf $x", "5"),
    )
    assert_passes(cctr("s", "--strict"), 12)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_transcript_reads_the_status_of_the_command_before(run, shell):
    session = [
        "$ sh -c 'exit 3'\n[3]\n$ echo $?\n3\n$ echo $?\n0",
        "$ false\n[1]\n$ was=$?\n> echo $was $?\n1 0",
        "$ false\n[1]\n$ echo $?; A_TOKEN=$(echo abcdefghi) true\n1",
    ]
    fence = f"<!-- cctr %shell {shell} -->\n```console\n" + "\n".join(session) + "\n```\n"
    result = run({"s/a.md": fence}, "s/a.md")
    assert [found.status for found in result.cases] == ["passed"] * 7


def test_a_transcript_that_hides_a_failure_behind_any_status_fails(run):
    fence = "<!-- cctr %exit any -->\n```console\n$ false\n$ echo $?\n0\n```\n"
    result = run({"s/a.md": fence}, "s/a.md")
    assert [found.status for found in result.cases] == ["passed", "failed"]


@pytest.mark.parametrize("shell", SHELLS)
def test_an_alias_of_a_source_or_an_earlier_case_is_expanded(run, shell):
    cases = case("sort </dev/null", "ours") + case("alias cat='echo too'") + case("cat", "too")
    text = f"%shell {shell}\n%one-shell\n%source lib.sh\n{cases}"
    result = run({"s/t.txt": text, "s/lib.sh": "alias sort='echo ours'"})
    assert [found.status for found in result.cases] == ["passed"] * 3


def test_bash_keeps_its_declarations_aliases_and_jobs_past_a_failure(project, cctr):
    project.write(
        "s/t.txt",
        "%one-shell\n"
        + case("shopt -s expand_aliases; alias hi='echo hello'; declare n=1; (exit 7) & job=$!")
        + case("trap 'touch \"$HERE/ended\"' EXIT; false", directives=["%exit 1"])
        + case('test ! -e "$HERE/ended"; hi $n; wait $job', "hello 1", directives=["%exit 7"])
        + case(
            "\n:\nnothing",
            "bash: line <<n: int>>: <<rest>>",
            directives=["%exit 127"],
            where=["n < 4"],
        ),
    )
    assert_passes(cctr("s", "--strict"), 4)
    assert (project / "ended").exists()


@pytest.mark.parametrize("shell", SHELLS)
def test_a_background_job_is_no_part_of_later_output(project, cctr, shell):
    def awaiting(file):
        return f"until test -e {file}; do sleep 0.01; done"

    cases = [case("set -u")]
    for n in (1, 2):
        cases.append(case(f"({awaiting(f'go{n}')}; seq 50000; echo >&2; touch done{n}) &"))
        cases.append(case(f"touch go{n}; {awaiting(f'done{n}')}; echo a >&2; echo b", "b\na"))
    project.write("s/t.txt", f"%shell {shell}\n%one-shell\n%timeout 999999999h\n" + "".join(cases))
    assert_passes(cctr("s", "--strict"), 5)


def test_an_err_trap_of_a_case_does_not_spread_to_its_functions(run):
    command = "trap 'echo own' ERR; f() { false; true; }; set +e; f; echo end"
    assert run("%one-shell\n" + case(command, "end")).cases[0].status == "passed"


def test_tracing_shows_only_the_case(project, cctr):
    failing = case("false", "++ false", directives=["%exit 1"])
    project.write(
        "s/t.txt", "%one-shell\n" + case("set -x") + failing + case("echo hi", "hi\n++ echo hi")
    )
    assert_passes(cctr("s", "--strict"), 3)


@pytest.mark.parametrize("shell", SHELLS)
def test_the_case_after_the_shells_end_gets_a_warning(project, cctr, shell):
    endings = {
        "exits": ("exit 0", [], "passed"),
        "becomes another": ("exec sh -c 'sleep 0.05; exit 3'", ["%exit 3"], "passed"),
        "is killed": ("kill -KILL $$", ["%exit any"], "failed"),
        "hangs": ("sleep 600", ["%timeout 100ms"], "failed"),
        "leaves the loop": ("break", [], "failed"),
    }
    if shell == "bash":
        endings["exits wrongly"] = ("exit 1 2", ["%exit nonzero"], "passed")
    cases = "".join(
        case(f"x=1; {command}", name=name, directives=how)
        + case("echo ${x-new}", "new", name=f"after it {name}")
        + case("true", name="later")
        for name, (command, how, _) in endings.items()
    )
    project.write("s/t.txt", f"%shell {shell}\n%one-shell\n{cases}")
    outcome = cctr("s", "-v", "--strict")
    wanted = {name: row[2] for name, row in endings.items()} | {"later": "passed"}
    assert verdicts(outcome) == wanted | {f"after it {name}": "failed" for name in endings}
    for name in endings:
        assert f"the shared shell ended in '{name}'" in failure(outcome, f"after it {name}")
    assert "(exit 1)" in failure(outcome, "after it exits")
    assert "(exit 1)" not in failure(outcome, "after it hangs")


def test_a_later_attempt_does_not_lose_the_warning(project, cctr):
    third = case(
        "echo >> n; test $(wc -l < n) = 3", name="third", directives=["%wait 20s every 1ms"]
    )
    project.write("s/t.txt", "%one-shell\n" + case("exit 0") + third)
    assert "the shared shell ended" in failure(cctr("s", "--strict"), "third")


@pytest.mark.parametrize("shell", SHELLS)
def test_a_source_that_fails_keeps_every_case_from_running(project, cctr, shell):
    project.write("s/lib.sh", "false\n")
    cases = "".join(case("true", name=name, directives=["%exit any"]) for name in "ab")
    project.write("s/t.txt", f"%shell {shell}\n%one-shell\n%source lib.sh\n{cases}")
    outcome = cctr("s")
    assert all("before the command began" in failure(outcome, name) for name in "ab")


def test_bash_reads_no_startup_file(project, cctr):
    project.write("home/.bashrc", "echo from bashrc\n")
    project.write("s/t.txt", "%one-shell\n" + case("echo hi", "hi"))
    assert_passes(cctr("s", env={"HOME": str(project / "home"), "SHLVL": "0"}), 1)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_variable_of_one_case_gives_the_shells_own_back(project, cctr, shell):
    show = "echo ${A-none} ${B-none} ${C-none} ${D-none}; sh -c 'echo ${B-none} ${C-none}'"
    own = [f"%env {name}=3" for name in "ABCD"]
    project.write(
        "s/t.txt",
        f"%shell {shell}\n%one-shell\n%env A=1\n"
        + case("B=4", directives=["%env B=3"])
        + case("export A=2 B=2; C=2; set -u")
        + case("echo $A", "2")
        + 2 * case(f"{show}; B=5", "3 3 3 3\n3 3", directives=own)
        + case(show, "2 2 2 none\n2 none"),
    )
    assert_passes(cctr("s", "--strict"), 6)


@pytest.mark.parametrize("shell", SHELLS)
def test_the_descriptor_of_a_lock_lasts(project, cctr, shell):
    cases = case("exec 9>lock; sleep 0 &") + case("echo held >&9; cat lock", "held")
    project.write("s/t.txt", f"%shell {shell}\n%one-shell\n{cases}")
    assert_passes(cctr("s", "--strict"), 2)


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("ending", "told"),
    [("true", ""), ("exit 3", "exit status 3"), ("false; true", "exit status 1"),
     ("sleep 600", "timed out")],
)  # fmt: skip
def test_an_exit_trap_that_fails_fails_the_run(project, cctr, shell, ending, told):
    trap = case(f"trap 'echo left $((6 * 7)) >&2; {ending}' EXIT", directives=["%timeout 1s"])
    before = case("false", directives=["%exit 1"])
    project.write("s/t.txt", f"%shell {shell}\n%one-shell\n{before}{trap}" + case("true"))
    outcome = cctr("s")
    assert bool(outcome.code) == bool(told) == ("| left 42" in outcome.text)
    assert told in outcome.text
