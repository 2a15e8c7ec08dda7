"""Input at a limit works and input past it is refused, within a cap on memory and CPU time."""

import resource

import pytest
from harness import case

pytestmark = pytest.mark.usefixtures("unmeasured")

MIB = 1024 * 1024


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (600 * MIB, 600 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def capped(project, text, *args):
    return project.corpus(text, *args, preexec_fn=cap)


def test_a_corpus_file(project):
    text = case("true")
    at_limit = f"#{'x' * (32 * MIB - len(text) - 2)}\n{text}"
    assert capped(project, at_limit).code == 0
    with open(project / "s/t.txt", "ab") as file:
        file.truncate(4096 * MIB)
    outcome = project.run("s", preexec_fn=cap)
    assert outcome.code == 1
    assert "the file is larger than the limit of 32 MiB" in outcome.out


def test_nesting_in_an_expression(project):
    deep = ["(" * 10_000 + "1" + ")" * 10_000, "-" * 10_000 + "1", "[1]" + "[0]" * 10_000]
    outcome = capped(project, case("true", where=deep))
    assert outcome.code == 1
    assert outcome.out.count("the expression nests deeper than the limit of 100 levels") == 3
    assert len(outcome.out) < 2000


def test_nesting_in_captured_json(project):
    project.write("s/fixture/deep", "[" * 1_000_000 + "]" * 1_000_000)
    text = (
        case("cat deep", "<<v: json array>>")
        + case("cat deep", "<<v>>", where=["len(v) == 1"])
        + case("cat deep", "[]", directives=["%json"])
        + case("cat deep", "<<v: string>>", where=["json(v) == 1"])
    )
    outcome = capped(project, text)
    assert outcome.code == 1
    assert outcome.out.count("the JSON nests deeper than the limit of 100 levels") == 4


def test_a_computed_number(project):
    project.write("s/fixture/long", "9" * 1_000_000)
    huge = ["9 ^ 9 ^ 9 > 0", "1e999999999 + 1 > 0", "n * n > 0", "2 ^ n > 0", "sum([n]) > 0"]
    text = "".join(
        case("cat long", "<<n: int>>", where=[each]) for each in ["n > 10 ^ 3999", *huge]
    )
    outcome = capped(project, text)
    assert (outcome.code, "1 passed, 5 failed" in outcome.out) == (1, True)
    assert outcome.out.count("the number is past the limit of 4,000 digits") == 5


@pytest.mark.parametrize(
    ("rows", "columns", "fits"), [(20, 5000, True), (21, 5000, False), (3_000_000, 1, False)]
)
def test_the_cases_of_a_table(project, rows, columns, fits):
    names = ",".join(f"c{n}" for n in range(columns))
    project.write("s/p.csv", f"{names}\n" + f"{','.join('1' * columns)}\n" * rows)
    header = ["%each p.csv", f"%grid value by column: {names}"]
    outcome = capped(project, case("echo <<value>>", directives=header), "-l")
    assert outcome.code == (0 if fits else 1)
    assert ("100000 test(s)" if fits else "past the limit of 100,000 cases") in outcome.text


def test_no_expression_or_block_hangs_a_run(project):
    project.write("s/fixture/log", "[2031-01-01] {starting} a b\n" * 10_000 + "[1] id 7")
    text = (
        case("cat log", "<<log>>\n<<last: json array>> id 7", name="json")
        + case("cat log", "<<log>> <<id: /[0-9]+/>>", name="regex")
        + case("cat log", " ".join(f"<<v{n}>>" for n in range(200)) + "<<b: json bool>>")
        + case("cat log", "\n".join(["<<n: int>>", *map(str, range(5000))]))
        + case(f"echo {'a' * 60}b", "<<s>>", where=["s matches /^(a|a)+$/"])
    )
    outcome = capped(project, text)
    assert (outcome.code, "2 passed, 3 failed" in outcome.out) == (1, True)
    assert "the regular expression ran past the limit of 2s" in outcome.out
    assert len(outcome.out) < 20_000
