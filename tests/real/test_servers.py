"""The suites beside this file pass on servers that others wrote, with no curl and no script."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from running import failure, verdicts

pytestmark = pytest.mark.usefixtures("unmeasured")

HERE = Path(__file__).parent


def test_jupyter_server(project):
    outcome = project.run(HERE / "jupyter", "-v", "--strict")
    assert outcome.code == 0, outcome.text
    assert Counter(verdicts(outcome).values()) == {"passed": 37}
    assert "the-owners-token" not in outcome.text


def test_fastapi(project):
    outcome = project.run(HERE / "fastapi", "-v", "--strict", "--min-coverage", "100")
    assert outcome.code == 0, outcome.text
    assert set(verdicts(outcome).values()) == {"passed"}
    assert "22/22 tests passed" in outcome.out


def test_each_planted_fault_turns_its_case_red(project):
    suite = Path(shutil.copytree(HERE / "fastapi", project / "fastapi"))
    application = suite / "fixture/app.py"
    faulty = application.read_text().replace("Download(found[1])", "Download(found[1][::-1])")
    application.write_text(faulty.replace('"done" if step == 3', '"done" if step == 2'))
    secure = suite / "tls.txt"
    secure.write_text(re.sub(r"(?<=is let in\n)%cert.*", "%openapi off", secure.read_text()))
    outcome = project.run(suite, "-v")
    assert outcome.code == 1
    assert "see %cert" in failure(outcome, "a caller with a certificate is let in")
    assert "response.sha256 == digest" in failure(outcome, "the asset comes back whole in br")
    assert "len(response.events) == 3" in failure(
        outcome, "the build reports each step until it is done"
    )


def test_no_suite_needs_curl_or_a_script():
    files = [path for path in HERE.glob("*/**/*") if path.is_file() and path.suffix != ".pyc"]
    others = {path.name for path in files if path.suffix not in (".txt", ".yaml")}
    # These are what is under test: an application, and a module with its stand-in for a provider.
    assert others == {"app.py", "main.tf", "bucket.py"}
    assert not [path for path in files if "curl" in path.read_text()]
