"""The ways to compare, in whole runs, where they meet tables, waits, secrets and updates."""

from harness import case

SECRET = "sk-0123456789abcdef"
TABLE = ["%each", "| who |", "| ann |", "| bob |"]


def test_any_order_with_a_table_a_wait_and_lets(project):
    command = "echo x >> <<who>>; echo done $(wc -l < <<who>>); echo key-<<who>>; pwd"
    block = "<<=$CCTR_WORK_DIR>>\nkey-<<key: word>>\n<<_: lines>>\n<<_: word>> 2"
    rows = case(command, block, name="<<who>>", directives=["%unordered", "%wait 20s", *TABLE])
    rows += '---\nwhere\nlet keys_of[who] = key\n* keys_of[who] == who and stderr == ""\n'
    outcome = project.corpus(
        rows + case("echo <<keys_of>>", '{"ann":"ann","bob":"bob"}'), "--strict"
    )
    assert outcome.code == 0, outcome.text


def test_no_failure_or_update_shows_a_secret(project):
    text = "%secret token\n%secret kept\n\n"
    text += case("cat $HERE/one", "b\ntoken <<token: word>> ok 1", directives=["%unordered"])
    text += case("cat $HERE/two", "<<reply>>", name="b", where=["upper(reply.t) == 1"])
    text += 'let kept["a"] = reply.t\n'
    project.write("one", f"token {SECRET} ok 2\nb\n")
    project.write("two", f'{{"t": "{SECRET[::-1]}"}}')
    outcomes = [project.corpus(text, *flags) for flags in (["-v"], ["-u"])]
    assert [outcome.code for outcome in outcomes] == [1, 1]
    after = (project / "s/t.txt").read_text()
    assert after == text.replace("ok 1", "ok 2")
    shown = "".join(outcome.text for outcome in outcomes).lower()
    assert SECRET not in shown
    assert SECRET[::-1] not in shown


def test_an_update_passes_the_next_strict_run(project):
    text = case("echo took 5 ms in $PWD", "took <<_: int>> s")
    text += case("echo no; exit 2", "TODO", name="b") + case("true", "TODO", name="c")
    project.corpus(text, "-u")
    assert project.run("s", "--strict").code == 0
    wanted = case("echo took 5 ms in $PWD", "took <<_: int>> ms in <<=$CCTR_WORK_DIR>>")
    wanted += case("echo no; exit 2", "no", name="b", directives=["%exit 2"])
    wanted += case("true", name="c", directives=["%silent"])
    assert (project / "s/t.txt").read_text() == wanted


def test_a_debt_is_owed_for_what_a_failed_case_made(project):
    defer = ['%defer echo <<mine>> > "$HERE/deleted"']
    text = case("echo made r1 in us", "made <<id: word>> in eu", directives=defer)
    assert project.corpus(f"{text}---\nwhere\nlet mine = upper(id)\n").code == 1
    assert (project / "deleted").read_text() == "R1\n"
