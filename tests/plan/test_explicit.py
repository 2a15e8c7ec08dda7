"""What `%explicit` refuses, what it accepts, and that the edit of each error mends it."""

import textwrap

import pytest

from cctr.model.source import Severity
from cctr.plan.build import build_plan
from cctr.plan.slips.linting import lint


def case(command, block="", *header, name="a case", where=()):
    lines = ["===", name, *header, "===", command, "---", *filter(None, [block])]
    return "\n".join([*lines, *(["---", "where", *where] if where else []), "", ""])


TABLE = "%each\n| qty |\n| 5 |"
MADE = case("echo 7", "<<id: int>>", name="make", where=["* id > 0"])


def row(command, block="", *header, **more):
    return case(command, block, TABLE, *header, name="with <<qty>>", where=["* qty > 0"], **more)


def request(text, *header):
    return row(text, "200", "%base http://localhost:1", *header)


def errors(*paths):
    return [found for found in lint(build_plan(paths or ["s"])) if found.severity is Severity.ERROR]


def marked(project, span):
    lines = (project / span.path).read_text().split("\n")
    return lines[span.line - 1][span.column - 1 : span.end_column - 1 if span.end_line else None]


def mend(project, edit):
    lines, span = (project / edit.span.path).read_text().split("\n"), edit.span
    ends = lines[span.line - 1][: span.column - 1], lines[span.end_line - 1][span.end_column - 1 :]
    lines[span.line - 1 : span.end_line] = [edit.text.join(ends)]
    project.write(span.path, "\n".join(lines))


BROKEN, BARE, UNREAD = "broken-reference", "bare-capture", "unread-name"
HIDDEN, UNCHECKED, FRAGMENT = "hidden-built-in", "unchecked-output", "url-fragment"
UNEXPANDED, UNSET = "unexpanded-variable", "unset-variable"
IDLE, LOOKALIKE = "idle-check", "lookalike"
FAILS = "%exit 1", "%silent"
# The corpus, and the code, the marked text and the first edit of its one error.
REFUSED = [
    *(
        (row(f"echo '{slip}'"), BROKEN, slip, "<<qty>>")
        for slip in [
            *("<<qty>", "<qty>>", "<qty>", "<<qty", "qty>>", "<<<qty>>", "<<qty>>>", "<< qty>>"),
            *("<<qty >>", "<<qyt>>", "<<qty: int>>", "<xqty>>", "<q<ty>>", "<<-qty>>"),
        ]
    ),
    (row("echo <<qty> x\ncat <<EOF\nEOF"), BROKEN, "<<qty>", "<<qty>>"),
    (row("echo $qty"), BROKEN, "$qty", "<<qty>>"),
    (case("echo $QTY", "<<QTY>>", TABLE.replace("qty", "QTY")), BROKEN, "$QTY", "<<QTY>>"),
    (MADE + case("true", "", "%defer rm -rf dir/$id"), BROKEN, "$id", "<<id>>"),
    (row("true", "", "%skip if: test ${qty} = 1"), BROKEN, "${qty}", "<<qty>>"),
    *(
        (case(command, "ok", *header), UNEXPANDED, "'$KEY'", '"$KEY"')
        for command, *header in [
            ("grep -q '$KEY' log", "%exit 1"),
            ("grep -c '$KEY' log | cat", "%exit nonzero"),
            ("! grep -q '$KEY' log",),
            ("grep -c '$KEY' log || true",),
            ("grep -q '$KEY' log && exit 1\necho ok",),
            ("for f in *; do if grep -q '$KEY' $f; then exit 1; fi; done",),
            ("[[ $(cat log) != '$KEY' ]]",),
            ("test ! -e '$KEY'",),
        ]
    ),
    (case("k=1; grep 'a=${k}' log", "", *FAILS), UNEXPANDED, "${k}", "'\"${k}\"'"),
    (MADE + case("grep 'id=$id' log", "", *FAILS), UNEXPANDED, "$id", "<<id>>"),
    ("%env PATH=bin:$PATH\n" + case("true"), UNEXPANDED, "$PATH", "<<$PATH>>"),
    (row("true", "", '%env N="${qty}"'), UNEXPANDED, "${qty}", "<<qty>>"),
    (
        case("true", where=['* stdout not contains "$KEY"']),
        UNEXPANDED,
        "$KEY",
        '" + env("KEY") + "',
    ),
    (MADE + case("true", where=['* stdout != "job-$id"']), UNEXPANDED, "$id", '" + id + "'),
    (case('test -z "$ERORS"', "", "%env ERRORS=3"), UNSET, "ERORS", "ERRORS"),
    (case('out=$(ls); test -z "${otu}"'), UNSET, "otu", "out"),
    (case("true", "", "%needs $KEY", where=['* stdout != env("KYE")']), UNSET, "KYE", "KEY"),
    (row("echo {{ qty }}"), "braces-in-command", "{{ qty }}", "<<qty>>"),
    (case('grep -q "<<$KEY>>" log'), BROKEN, "<<$KEY>>", "$KEY"),
    (case('grep "{{ KEY }}" log', "", "%needs $KEY"), BROKEN, "{{ KEY }}", "$KEY"),
    (case("echo $((1<<n))"), BROKEN, "<<n", "<< n"),
    (case("sh -c 'cat <<EOF\nx\nEOF'"), BROKEN, "<<EOF", "<< EOF"),
    (case("echo '<<nothing>>'"), BROKEN, "<<nothing>>", "<< nothing >>"),
    (case("true", name="costs <<price>>"), BROKEN, "<<price>>", "<< price >>"),
    (request("GET /a/<qty>>"), BROKEN, "<qty>>", "<<qty>>"),
    (request("GET /a\nX-Key: <$KEY>>"), BROKEN, "<$KEY>>", "<<$KEY>>"),
    (request("POST /a\n\n<<price"), BROKEN, "<<price", '<<"<<">>price'),
    (request("GET /a", "%header X-Qty: <qty>>"), BROKEN, "<qty>>", "<<qty>>"),
    (row("true", "", "%env N=<qty>>"), BROKEN, "<qty>>", "<<qty>>"),
    (row("true", "", "%skip if: test <qty>> = 1"), BROKEN, "<qty>>", "<<qty>>"),
    (row("true", "", "%defer rm -f <<qty>"), BROKEN, "<<qty>", "<<qty>>"),
    (MADE + case("echo <<n>>", "", "%each\n| n |\n| <id>> |"), BROKEN, "<id>>", "<<id>>"),
    (case("true", where=['* stdout != "<<x>"']), BROKEN, "<<x>", "<\\<x>"),
    (row("echo 5", "<<qty>", "%xfail"), BROKEN, "<<qty>", "<<qty>>"),
    (MADE + case("echo 8", "<<id>>"), BARE, "<<id>>", "<<=id>>"),
    (row("echo 5", "<<qyt>>"), BARE, "<<qyt>>", "<<qty>>"),
    (case("echo 5", "<<total>>"), BARE, "<<total>>", "{{ _total }}"),
    (case("echo 5", "<<n>>", where=["* n == 5"]), BARE, "<<n>>", "{{ n }}"),
    (case("echo 5", "a <<n: int>>"), UNREAD, "n", "_"),
    (MADE + case("echo 8", "<<id: int>>"), UNREAD, "id", "<<=id>>"),
    (case("echo 8", "{{ id }}") + MADE, UNREAD, "id", "_"),
    (case("size=$(wc -c <log)"), UNREAD, "size", "_"),
    (case("echo <<a>>", "<<qty>", "%each\n| a | qty |\n| 1 | 5 |"), BROKEN, "<<qty>", "<<qty>>"),
    (case("true", where=["let spare = 1"]), UNREAD, "spare", "_"),
    ("%let limit = 1\n" + case("true"), UNREAD, "limit", "_"),
    (case("echo <<a>>", "", "%each\n| a | Notes |\n| 1 | x |"), UNREAD, "Notes", "_"),
    (case("GET /a/<<key>> -> 200", "", "%mock m"), UNREAD, "<<key>>", "<<_key>>"),
    (case("echo 1", "<<seconds: int>>"), HIDDEN, "seconds", "my_"),
    (case("echo <<a>>", "", "%each\n| a | stderr |\n| 1 | x |"), HIDDEN, "stderr", "my_"),
    (case("git brnach", "", "%exit nonzero"), UNCHECKED, "===", "\nTODO"),
    (case("git brnach", "", "%exit any"), UNCHECKED, "===", "\nTODO"),
    (case("! git brnach"), UNCHECKED, "!", "\nTODO"),
    (case("false", "", "%exit 1", where=["* exit_status == 1"]), UNCHECKED, "===", "\nTODO"),
    (case("false", "", "%each\n| n |\n| 0 |\n| 1 |", "%exit <<n>>"), UNCHECKED, "===", "\nTODO"),
    (MADE + case("false", "", "%exit <<id>>"), UNCHECKED, "===", "\nTODO"),
    *(
        (case(command), UNCHECKED, sign, "\nTODO")
        for sign, command in [
            ("||", "git brnach || true"),
            ("||", "git brnach || true && true"),
            ("||", "f() { git brnach || true; }; f"),
            ("&&", "grep -q key lgo && exit 1\ntrue"),
            ("if", "if grep -q key lgo; then exit 1; fi"),
            ("set", "set +e\ngit brnach\ntrue"),
            ("$(", 'test -z "$(git brnach)"'),
            ("$(", "_b=$(echo $(git brnach))"),
            ("$(", "B=$(git brnach) true"),
            ("$(", "for b in $(git brnach); do :; done"),
            ("`", "export B=`git brnach`"),
            ("<(", "diff <(git brnach) /dev/null"),
        ]
    ),
    *(
        (case(command, *rest), "piped-condition", "|", "set +o pipefail; ")
        for command, *rest in [
            ("! app | grep -q key", "", "%silent"),
            ("app | grep -q key", "", *FAILS),
            ("app | grep -q key || echo clean", "clean"),
            ("app | grep -q key && exit 1\necho ok", "ok"),
            ("if app | grep -q key; then exit 1; fi", "", "%silent"),
        ]
    ),
    (case("test -f a & test -f b"), IDLE, "&", "&&"),
    (case("n=0; [ n != 0 ]"), IDLE, "n", '"$n"'),
    (case("out=; [[ -n '$out' ]]"), IDLE, "'$out'", '"$out"'),
    (case("f=; test -f $f"), IDLE, "$f", '"$f"'),
    (case("test -f a && test -f b\necho ok", "ok"), IDLE, "&&", ";"),
    (case("for f in a b; do ls $f &&\n echo $f; done", "b"), IDLE, "&&", ";"),
    (case('a=1; [ "$a"=2 ]'), IDLE, '"$a"=2', " = "),
    (case("a=1; [[ $a!='=' ]]"), IDLE, "$a!='='", " != "),
    (case("a=1; [ $a > 5 ]"), IDLE, "$a", '-n "$a"'),
    (case("! grep -q ‘key log", "", "%silent"), LOOKALIKE, "‘", "'"),
    (case("ls –all", "x"), LOOKALIKE, "–", "--"),
    (case("touch a\xa0b"), LOOKALIKE, "\xa0", " "),
    (case("echo a\u200bb", "ab"), LOOKALIKE, "\u200b", ""),
    (request("GET /a?tag=#1"), FRAGMENT, "#", "%23"),
    (request("GET /a?q=<<qty>>").replace("| 5 |", "| c# |"), FRAGMENT, "#", "%23"),
    (case("true", "", "%defer DELETE http://localhost/a#b"), FRAGMENT, "#", "%23"),
    (case("sleep 9", "", "%service s", "%ready http://localhost/#/up"), FRAGMENT, "#", "%23"),
]


@pytest.mark.parametrize(("text", "code", "place", "fix"), REFUSED, ids=range(len(REFUSED)))
def test_an_error_marks_the_slip_and_has_its_edit(folder, project, text, code, place, fix):
    folder({"s/t.txt": text})
    assert not errors()
    folder({"s/t.txt": f"%explicit\n{text}"})
    (found,) = errors()
    assert (found.code, marked(project, found.span), found.fixes[0].text) == (code, place, fix)
    mend(project, found.fixes[0])
    # A name that has stopped hiding a built-in may still lack a reader.
    assert [each.code for each in errors()] == [UNREAD] * (code == HIDDEN)


ACCEPTED = [
    row("cat <<EOF>>log\n<<qty>>\nEOF\ncat <<-'END' <<A\n\tEND\nA"),
    row('cat <<<word; cat <<<"$HOME"; cat <<<$HOME; cat <<< <<qty>>; echo $((1 << <<qty>>))'),
    row("echo '<a@<<qty>>>' '<<<qty>>>' '<qty><<qty>></qty>' 'Vec<Vec<int>>' a>>b 2>&1"),
    row("qty=<<qty>>; echo $qty '$qty'"),
    row("echo $qty", "", "%env qty=<<qty>>"),
    MADE + case("echo $id", "", "%env id=<<id>>", "%defer echo $id"),
    row(". ./lib; echo $qty"),
    row("$qty = <<qty>>; echo $qty", "", "%shell powershell"),
    case("url=$URL; CWD=$PWD; echo $url $CWD $OTHER ${KYE:-} '$KEY'", "", "%needs $KEY"),
    case("sh -c 'echo $KEY; exit 1'", "", "%needs $KEY", *FAILS),
    case("echo 'test $KEY' > run\nsh run", "", *FAILS),
    case("grep -e '\\$KEY' -e '$''KEY' -e \"\\$KEY\" -e 'end$' log", "", *FAILS),
    case("set +o pipefail; awk '$NF { exit $1 }' log | jq -e '$ENV.A == $max'", "", *FAILS),
    row("jq -e --argjson qty <<qty>> '. > $qty' in.json", "", *FAILS),
    case("true", "", "%env A='$HOME'", "%env B=pa$SWORD", '%env C=<<$HOME>><<"$HOME">>'),
    case("true", where=['* stdout contains "$KEY"', '* stdout != "\\$KEY costs $5"']),
    request('POST /a/<<qty>>\nX-Key: <<$KEY>>\n\n{"a": "#1 <<"<<x>>">>"}'),
    case("echo <<n>>", "", "%each\n| what | n |\n| one | 1 |", name="<<what>>"),
    case("echo 5 6", "<<_>> {{ _any }}"),
    case("echo 5", "<<token: word>>", "%secret token"),
    case("echo 5", "<<id: int>>", "%defer rm -f <<id>>"),
    case("echo {}", "<<response: json object>>", where=["* response == {}"]),
    case("echo 5", "<<n: int>>", where=["let all[1] = n"]) + case("echo <<all>>", name="b"),
    "%let a = 1\n%let b = a\n%env B=<<b>>\n" + case("true"),
    MADE + case("true", where=["let id = id + 1"]) + case("echo 8", "<<=id>>", name="b"),
    case("true", "", "%let a = qty", "%env A=<<a>>", TABLE),
    case("echo <<r>> <<c>>", "<<v>>", "%each\n| r | x | y |\n| 1 | 2 | 3 |", "%grid v by c: x, y"),
    case("sleep 9", "", "%service s", "%ready tcp <<p>>", "%port p"),
    case("GET /a/<<key>>/<<_>> -> 200\n\n<<key>>", "", "%mock m"),
    case("false", "", "%exit 1", "%silent"),
    case("false", "", "%exit 1", where=['* stderr == ""']),
    case("if ! true; then exit 1; fi", "", "%silent"),
    case("ls | grep -q a || { echo no; exit 1; }\ntest -d . || false"),
    case("ls | grep -c a || true", "0"),
    case("lang=c ls; export proxy=a; n=1; ((n)); for i in 1; do :; done; PATH=bin; _x=1"),
    case("echo a | cat", "a", "%exit 1"),
    case("sleep 1 & sleep 1 & wait") + case("sleep 1 &\n(sleep 1 &)", name="b"),
    row('f=.; [ <<qty>> = x ]; [[ -d $f ]]; test -f a; [ "$f" != a ]; [ a -nt b ]'),
    case('b="$(date)"\ntest -n "$b" && test -d .'),
    case("true && true || exit 1\n(true && true)\ntrue && true\ntest $? = 0", "", "%silent"),
    case("echo '“a” – b' größe 世界。 → # ‘c’", "x"),
    case("true", where=['* stdout != "<\\<x>>"']),
]


@pytest.mark.parametrize("text", ACCEPTED, ids=range(len(ACCEPTED)))
def test_what_is_explicit_is_accepted(folder, text):
    folder({"s/t.txt": f"%explicit\n{text}"})
    assert not errors()


@pytest.mark.parametrize(
    ("slip", "hint"),
    [
        ("<<qty>", "write <<qty>>"),
        ("qty>>", "write <<qty>>\nif the text is meant, put a space before '>>'"),
        ("<<qty", "write <<qty>>\nif the text is meant, put a space after '<<'"),
    ],
)
def test_a_hint_gives_the_edit_and_at_most_one_way_out(folder, slip, hint):
    folder({"s/t.txt": "%explicit\n" + row(f"echo '{slip}'")})
    assert [found.hint for found in errors()] == [hint]


def test_a_variable_in_single_quotes_does_not_hide_a_leak(project, cctr):
    session = "$ echo $KEY > log\n...\n$ grep -c '$KEY' log\n0\n[1]\n"
    project.write("d.md", f"<!-- cctr %explicit -->\n```console\n{session}```\n")
    (found,) = errors("d.md")
    mend(project, found.fixes[0])
    outcome = cctr("d.md", env={"KEY": "abc"})
    assert (outcome.code, "expected exit status 1, got 0" in outcome.out) == (1, True)


def test_the_audit_takes_the_dots_that_a_transcript_must_have(project, cctr):
    text = "<!-- cctr %explicit -->\n```console\n$ cd .\n...\n$ echo a\na\n```\n"
    assert cctr(project.write("d.md", text), "--audit", "--strict").code == 0


def test_it_governs_a_file_or_all_that_a_setup_serves(folder):
    slip = case("echo 5", "<<total>>")
    folder({"s/a.txt": f"%explicit\n{slip}", "s/b.txt": slip, "s/below/c.txt": slip})
    assert [found.span.path for found in errors()] == ["s/a.txt"]
    folder({"s/_setup.txt": "%shared\n%explicit\n"})
    assert [found.span.path for found in errors()] == ["s/a.txt", "s/b.txt", "s/below/c.txt"]


def test_a_refused_suite_runs_nothing(run, project):
    result = run("%explicit\n" + case('touch "$HERE/ran"') + case("echo 5", "<<n>>", name="b"))
    assert (result.exit_code, (project / "ran").exists()) == (1, False)


def test_every_warning_of_check_is_an_error(folder):
    text = case("! true\ntrue", "x") + case("echo 1", "<<_: itn>>")
    folder({"s/t.txt": text, "s/_teardwn.txt": case("true"), "s/notes.txt": "prose"})
    warnings = lint(build_plan(["s"]))
    assert len(warnings) == 5 and not errors()
    folder({"s/_setup.txt": "%explicit\n"})
    assert [(e.code, e.span) for e in errors()] == [(w.code, w.span) for w in warnings]
    assert lint(build_plan(["s"])) == errors()


@pytest.mark.parametrize("reader", ["s/b.txt", "s/below/b.txt", "s/guide.md", "s/_teardown.txt"])
def test_a_name_of_setup_may_be_read_by_a_file_that_is_not_asked_for(folder, reader):
    setup = "%shared\n%explicit\n%let limit = 1\n" + case("echo 7", "<<id: int>>")
    folder({"s/_setup.txt": setup, "s/a.txt": case("true")})
    assert [found.code for found in errors("s/a.txt")] == [UNREAD, UNREAD]
    text = case("echo <<id>>", where=["* limit == 1"])
    folder({reader: f"```cctr\n{text}```\n" if reader.endswith(".md") else text})
    assert not errors("s/a.txt") and not errors("s")


def test_cases_may_each_read_a_part_of_a_csv_file(folder, project):
    first, second = (case(f"echo <<{n}>>", "", "%each t.csv") for n in ("plan", "unit_price"))
    folder({"s/_setup.txt": "%explicit\n", "s/t.csv": 'Plan;"Unit price"\nfree;0\n'})
    folder({"s/a.txt": first})
    (found,) = errors()
    assert (found.span.path, marked(project, found.span)) == ("s/t.csv", "Unit price")
    folder({"s/b.txt": second})
    assert not errors("s") and not errors("s/a.txt")


def test_a_comment_governs_a_whole_document_and_a_fence_itself(folder, project):
    session = "```console\n$ cd .\n$ echo '<<x>'\n<<y>>\n$ false\n[1]\n```\n"
    steps = "1. Then:\n\n" + textwrap.indent(session, "   ")
    silent = "<!-- cctr %silent -->\n```console\n$ true\n```\n"
    silent += silent.replace("%silent", "%skip")
    folder({"s/d.md": f"```cctr\n%explicit\n{case('echo 1', '<<n>>')}```\n\n{steps}"})
    assert [found.code for found in errors("s/d.md")] == [BARE]
    folder({"s/d.md": f"<!-- cctr %explicit -->\n# Title\n\n{silent}\n{steps}"})
    found = errors("s/d.md")
    assert [each.code for each in found] == [UNCHECKED, BROKEN, BARE, UNCHECKED]
    for each in reversed(found):
        mend(project, each.fixes[0])
    mended = "$ cd .\n...\n$ echo '<< x>'\n{{ _y }}\n$ false\n...\n[1]\n"
    assert textwrap.indent(mended, "   ") in (project / "s/d.md").read_text()
    assert not errors("s/d.md")


@pytest.mark.parametrize(
    ("rule", "fix"),
    [
        ("0 < seconds <= 100", "0 < seconds and seconds <= 100"),
        ("not 1 == seconds == 1", "(1 == seconds and seconds == 1)"),
        ("seconds < 5 == true", None),
        ("1 + seconds + 2 < 9", None),
    ],
)
def test_a_comparison_that_can_never_hold_draws_a_note(folder, rule, fix):
    folder({"s/t.txt": case("true", where=[f"* {rule}"])})
    found = [(each.severity, each.fixes[0].text) for each in lint(build_plan(["s"]))]
    assert found == ([(Severity.NOTE, fix)] if fix else [])


def test_a_table_whose_columns_only_the_name_shows_is_refused(folder):
    folder({"s/t.txt": "%explicit\n" + case("echo '{qty}'", "", TABLE, name="with <<qty>>")})
    assert [found.code for found in errors()] == [UNREAD]


def test_what_an_update_writes_is_accepted(project, cctr):
    session = "$ true\nTODO\n$ false\nTODO\n$ echo '<''<x>> {{ y }}'\nTODO\n"
    fence = case("exit 3", "TODO")
    text = f"<!-- cctr %explicit -->\n```console\n{session}```\n\n```cctr\n{fence}```\n"
    project.write("d.md", text.replace("x>>", "x>''>"))
    assert cctr("d.md", "-u").code == 1
    assert '$ true\n<<"">>\n$ false\n<<"">>\n[1]\n' in (project / "d.md").read_text()
    assert cctr("d.md", "--strict").code == 0


def test_against_looks_for_the_readers_of_a_name_in_the_revision(cctr, project, commit):
    setup = "%shared\n%explicit\n" + case("echo 1", "<<id: int>>")
    commit({"s/_setup.txt": setup, "s/a/t.txt": case("true"), "s/b/t.txt": case("echo <<id>>")})
    (project / "s/b/t.txt").unlink()
    assert (cctr("s/a").code, cctr("s/a", "--against", "HEAD").code) == (1, 0)


@pytest.mark.parametrize(
    ("output", "rule", "code"),
    [
        ("[]", "n > 0 forall n in all", 1),
        ("[]", "len(all) == 0 or (n > 0 forall n in all)", 0),
    ],
)
def test_a_forall_over_nothing_draws_a_warning(project, cctr, output, rule, code):
    text = case(f"echo '{output}'", "{{ all: json array }}", where=[f"* {rule}"])
    assert cctr(project.write("s/t.txt", text), "--strict").code == 0
    outcome = cctr(project.write("s/t.txt", f"%explicit\n{text}"), "--strict")
    assert (outcome.code, "checked nothing" in outcome.out + outcome.err) == (code, bool(code))


@pytest.mark.parametrize("program", ["(echo key; exit 1)", "yes key"])
def test_a_negated_pipeline_does_not_pass_on_what_it_denies(project, cctr, program):
    project.write("s/t.txt", "%explicit\n" + case(f"! {program} | grep -q key", "", "%silent"))
    (found,) = errors()
    mend(project, found.fixes[0])
    outcome = cctr("s")
    assert (outcome.code, "1 failed" in outcome.out) == (1, True)


def test_without_it_such_a_pipeline_draws_a_note(folder):
    folder({"s/t.txt": case("! app | grep -q key")})
    found = [(each.severity, each.code) for each in lint(build_plan(["s"]))]
    assert found == [(Severity.NOTE, "piped-condition")]


def test_a_sourced_file_may_read_a_variable(folder):
    text = "%explicit\n%source lib.sh\n" + case("db=1\nlen=$(count)")
    folder({"s/t.txt": text, "s/lib.sh": 'count() { echo "$db"; }'})
    assert [found.message for found in errors()] == ["nothing reads the variable 'len'"]
