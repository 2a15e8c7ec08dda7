"""One real run in which a little of everything happens."""

import sys

import pytest
from harness import Project, case

SERVER = f"exec '{sys.executable}' -uSm http.server --bind 127.0.0.1 <<port>>"
GRID = [
    "%each",
    "| verb  | ROOT | USER |",
    "| read  | yes  | yes  |",
    "| write | yes  | no   |",
    "%grid ok by role: ROOT, USER",
]
CASES = [
    case("GET http://127.0.0.1:<<port>>/health", "200", name="health", directives=["%http"]),
    case(
        "echo kept > 'a #1%.log'; echo total 147 EUR",
        "total 132 EUR",
        name="quote",
        directives=["%artifact *.log"],
    ),
    case("echo 90", "{{ n }}", name="credits", where=["n > 0", "n == 100"]),
    case("echo . >> r; grep -c . r", "2", name="second time", directives=["%retry 2"]),
    case("echo never", "always", name="never", directives=["%retry 2"]),
    case("echo . >> w; test $(grep -c . w) = 4", name="arrives", directives=["%wait 1m every 1ms"]),
    case("echo 1", "2", name="rounding", directives=["%xfail(rounds down)"]),
    case("echo yes; : <<role>>", "<<ok>>", name="<<role>> may <<verb>>", directives=GRID),
    case("echo 1", "<<n>>", name="row <<n>>", directives=["%each rows.csv"]),
    case("true", name="cloud only", directives=["%skip(no cloud)"]),
    case("true", name="deploy", directives=["%needs $NO_SUCH_VARIABLE"]),
]


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("mixed"))
    service = ["%service api", "%port port", "%ready tcp <<port>>"]
    project.write("s/_setup.txt", case(SERVER, name="start", directives=service))
    project.write("s/rows.csv", "n\n1\n2\n")
    reports = ["--junit=r.xml", "--tap=r.tap", "--markdown=r.md", "--html=pages/r.html"]
    outcome = project.corpus("".join(CASES), *reports, "--github", "--artifacts=kept files")
    assert outcome.code == 1
    project.write("out", outcome.out)
    return project
