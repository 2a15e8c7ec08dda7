"""What is measured. Each function writes its inputs and returns its comparisons."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
CCTR = str(BIN / "cctr")
HERE = Path(__file__).parent


class Job(NamedTuple):
    label: str
    command: list[str]
    exit_code: int = 0


class Ratio(NamedTuple):
    """`value` takes the measurements by label. Without a `target`, it is there for comparison."""

    title: str
    value: object
    target: float | None = None


def ratio(title, top, bottom, target=None):
    return Ratio(title, lambda m: m[top].seconds / m[bottom].seconds, target)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return str(path)


def echo_cases(count):
    return "".join(f"===\ncase {n}\n===\necho {n}\n---\n{n}\n\n" for n in range(count))


def bash_loop(count):
    return f'for ((n = 0; n < {count}; n++)); do bash -e -o pipefail -c "echo $n"; done'


def prysk_job(folder, count):
    script = write(folder / "echo.t", "".join(f"  $ echo {n}\n  {n}\n" for n in range(count)))
    return Job("prysk", [str(BIN / "prysk"), "--shell=bash", script])


def one_case(folder):
    return Job("one case", [CCTR, write(folder / "one/t.txt", echo_cases(1))])


@contextmanager
def fresh_shells(folder):
    jobs = [
        Job("cctr", [CCTR, write(folder / "s/t.txt", echo_cases(500))]),
        Job("bash loop", ["bash", "-c", bash_loop(500)]),
    ]
    yield jobs, [ratio("500 cases / a bash loop of 500 shells", "cctr", "bash loop", 1.5)]


@contextmanager
def bats(folder):
    if not shutil.which("bats"):
        yield [], []
        return
    tests = "".join(
        f'@test "{n}" {{\n run echo {n}\n [ "$output" = {n} ]\n}}\n' for n in range(500)
    )
    jobs = [
        Job("bats", ["bats", write(folder / "echo.bats", tests)]),
        Job("cctr", [CCTR, write(folder / "s/t.txt", echo_cases(500))]),
    ]
    yield jobs, [ratio("bats-core on 500 cases / cctr", "bats", "cctr")]


@contextmanager
def one_shell(folder):
    corpus = write(folder / "s/t.txt", "%one-shell\n\n" + echo_cases(5000))
    jobs = [Job("cctr", [CCTR, corpus]), prysk_job(folder, 5000)]
    yield jobs, [ratio("5,000 cases under %one-shell / prysk", "cctr", "prysk")]


@contextmanager
def start_up(folder):
    jobs = [one_case(folder), Job("imports", [sys.executable, "-c", "import click, lark"])]
    yield jobs, [ratio("one case / importing click and lark", "one case", "imports", 1.4)]


@contextmanager
def parallel(folder):
    for number in range(8):
        write(folder / f"c/s{number}/t.txt", echo_cases(250))
    loops = f"{bash_loop(1000)} & {bash_loop(1000)}; wait"
    jobs = [Job("cctr", [CCTR, str(folder / "c")]), Job("two loops", ["bash", "-c", loops])]
    yield jobs, [ratio("8 suites of 250 / two bash loops of 1,000", "cctr", "two loops")]


@contextmanager
def http(folder):
    command = [sys.executable, HERE / "server.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            cases = "".join(
                f"===\nget {n}\n===\nGET {url}/{n}\n---\n200\nok\n\n" for n in range(1000)
            )
            loop = (
                "import httpx\nwith httpx.Client() as client:\n for n in range(1000):\n"
                f"  assert client.get(f'{url}/{{n}}').text == 'ok'"
            )
            jobs = [
                Job("cctr", [CCTR, write(folder / "s/t.txt", "%http\n\n" + cases)]),
                Job("httpx loop", [sys.executable, "-c", loop]),
            ]
            yield jobs, [ratio("1,000 %http cases / an httpx loop", "cctr", "httpx loop", 1.5)]
        finally:
            server.kill()


@contextmanager
def listing(folder):
    small = write(folder / "small/t.txt", echo_cases(2000))
    large = write(folder / "large/t.txt", echo_cases(20_000))
    parse = (
        "import sys; from cctr.sources.plain import file_parser;"
        "file_parser(3).parse(open(sys.argv[1]).read())"
    )
    jobs = [
        Job("2,000", [CCTR, "-l", small]),
        Job("20,000", [CCTR, "-l", large]),
        Job("Lark", [sys.executable, "-c", parse, large]),
    ]
    ratios = [
        ratio("-l on 20,000 cases / on 2,000", "20,000", "2,000", 10),
        ratio("-l on 20,000 cases / Lark's parse of them", "20,000", "Lark", 1.5),
    ]
    yield jobs, ratios


@contextmanager
def placeholders(folder):
    block = "\n".join(f"field {n}: {{{{ v{n} }}}}" for n in range(200)) + "\nend"
    jobs, ratios = [one_case(folder)], []
    for kind, last, exit_code in (("matching", "end", 0), ("not matching", "other", 1)):
        for size in (60, 600):
            filler = "lorem ipsum " * (size * 1000 // 200 // 12)
            lines = "".join(f"field {n}: {filler}.\n" for n in range(200))
            output = write(folder / f"{kind}-{size}.out", f"{lines}{last}\n")
            corpus = f"===\nblock\n===\ncat '{output}'\n---\n{block}\n"
            path = write(folder / f"{kind}-{size}/t.txt", corpus)
            jobs.append(Job(f"{kind}, {size} KB", [CCTR, path], exit_code))
        small, large = f"{kind}, 60 KB", f"{kind}, 600 KB"
        ratios += [
            Ratio(
                f"200 placeholders {kind} 60 KB, in further start-ups",
                lambda m, small=small: m[small].seconds / m["one case"].seconds - 1,
                1.0,
            ),
            ratio(f"{kind} 600 KB / 60 KB", large, small, 12),
        ]
    yield jobs, ratios


@contextmanager
def large_output(folder):
    corpus = "===\nbig\n===\nhead -c 50000000 < <(yes 0123456789)\n---\n0123456789\n{{ rest }}\n"
    jobs = [Job("cctr", [CCTR, write(folder / "s/t.txt", corpus)])]
    yield jobs, [Ratio("peak memory / 50 MB of output", lambda m: m["cctr"].megabytes / 50, 4)]


@contextmanager
def many_cases(folder):
    jobs = []
    for count in (10_000, 100_000):
        write(folder / f"{count}/rows.csv", "n\n" + "".join(f"{n}\n" for n in range(count)))
        corpus = "===\nrow <<n>>\n%each rows.csv\n===\necho <<n>>\n---\n<<n>>\n"
        reports = ["--events", str(folder / "log.jsonl"), "--junit", str(folder / "junit.xml")]
        jobs.append(Job(f"{count:,}", [CCTR, write(folder / f"{count}/t.txt", corpus), *reports]))
    ratios = [
        Ratio(
            "time per case at 100,000 / at 10,000",
            lambda m: m["100,000"].seconds / m["10,000"].seconds / 10,
            1.3,
        ),
        Ratio("peak memory at 100,000 cases, in MB", lambda m: m["100,000"].megabytes, 400),
    ]
    yield jobs, ratios


@contextmanager
def fixture(folder):
    for n in range(10_000):
        write(folder / f"s/fixture/d{n // 100}/f{n}", "x" * 1000)
    copy = f'd=$(mktemp -d); cp -a {folder}/s/fixture "$d/work"; rm -r "$d"'
    jobs = [
        Job("cctr", [CCTR, write(folder / "s/t.txt", echo_cases(1))]),
        Job("cp and rm", ["bash", "-c", copy]),
    ]
    yield jobs, [ratio("a fixture of 10,000 files / cp -a and rm -r", "cctr", "cp and rm", 1.5)]


@contextmanager
def waiting(folder):
    for number in range(64):
        path = write(folder / f"c/s{number}/t.txt", "===\nsleep\n===\nsleep 1\n---\n")
    jobs = [Job("64", [CCTR, "-j", "64", str(folder / "c")]), Job("1", [CCTR, path])]
    yield jobs, [ratio("64 suites of sleep 1 under -j 64 / one", "64", "1", 2)]


# Each workload, with the number of rounds that it is run for.
WORKLOADS = {
    fresh_shells: 15,
    bats: 1,
    one_shell: 7,
    start_up: 31,
    parallel: 5,
    http: 7,
    listing: 5,
    placeholders: 11,
    large_output: 3,
    many_cases: 1,
    fixture: 15,
    waiting: 3,
}
