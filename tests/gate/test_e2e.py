"""The end-to-end corpus passes against a real server, and leaves nothing behind."""

import re
import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import ROOT
from running import verdicts

pytestmark = pytest.mark.usefixtures("unmeasured")

SUITE = ROOT / "corpus/e2e"
ROUTES = re.findall(r'"[A-Z]+ /api/', (ROOT / "fixture/billing/api/routes.py").read_text())


@pytest.fixture
def database(project, monkeypatch):
    """The server's data, kept outside the work directory so that it outlives the run."""
    monkeypatch.setenv("BILLING_DB", str(project / "kept.db"))
    return project / "kept.db"


def resources(database):
    with closing(sqlite3.connect(database)) as db:
        rows = db.execute("SELECT name FROM clients UNION SELECT state FROM instances")
        return {name for (name,) in rows}


def test_the_corpus_passes_and_deletes_what_it_created(project, database):
    outcome = project.run(SUITE, "--sequential", "-v", "--strict", "--min-coverage", "100")
    assert outcome.code == 0, outcome.text
    assert "only in the cloud" in outcome.out
    assert f"{len(ROUTES) + 1} of {len(ROUTES) + 1} operations" in outcome.out
    assert outcome.out.count("✓ e2e/permissions: ") == 120
    assert resources(database) == set()


def test_the_matrix_is_short():
    assert len((SUITE / "permissions.txt").read_text().splitlines()) <= 60


def test_the_cloud_file_runs_when_asked(project, database):
    cloud = {"E2E_LOCAL": "false", "BILLING_DOMAIN": "cloud.example"}
    outcome = project.run(SUITE / "cloud.txt", "-v", "--strict", env=cloud)
    assert outcome.code == 0, outcome.text
    assert "✓ e2e/cloud: it comes up under the public domain" in outcome.out
    assert "only in the cloud" not in outcome.out
    assert resources(database) == set()


def test_a_failed_instance_ends_the_wait_and_is_deleted(project, database):
    outcome = project.run(SUITE / "instances.txt", env={"E2E_REGION": "ap-south"})
    assert outcome.code == 1, outcome.text
    assert "✗ e2e/instances: the instance comes up" in outcome.out
    assert "%abort" in outcome.out
    assert resources(database) == set()


def test_an_interrupted_run_deletes_the_instance(project, database):
    never_boots = {"BILLING_BOOT_MS": "3600000"}
    with project.start(SUITE, "--sequential", "-v", env=never_boots) as run:
        try:
            assert any("✓ e2e/instances: create an instance" in line for line in run.stdout)
            assert resources(database) == {"acme", "globex", "initech", "provisioning"}
        finally:
            run.send_signal(signal.SIGINT)
            out, err = run.communicate(timeout=60)
    assert run.returncode == 130, out + err
    assert resources(database) == set()
    assert list(project.tmp.iterdir()) == []


def test_the_same_corpus_runs_against_a_deployed_api(project):
    deployed = {"BILLING_DB": str(project / "deployed.db"), "BILLING_ROOT_TOKEN": "tk_of_staging"}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [ROOT / "fixture/bin/billing", "serve", "--port", str(port)]
    with subprocess.Popen(
        command, env=project.environment(deployed), stdout=subprocess.PIPE
    ) as api:
        try:
            assert b"listening" in api.stdout.readline()
            given = {
                "BILLING_URL": f"http://127.0.0.1:{port}",
                "BILLING_ROOT_TOKEN": "tk_of_staging",
            }
            outcome = project.run(SUITE, "-v", "--strict", env=given)
        finally:
            api.kill()
    assert outcome.code == 0, outcome.text
    assert verdicts(outcome)["start the API"] == "skipped"
    assert verdicts(outcome)["the instance comes up"] == "passed"
    assert outcome.out.count("✓ e2e/permissions: ") == 120
    assert resources(project / "deployed.db") == set()


@pytest.mark.parametrize(
    ("path", "old", "new", "file", "said"),
    [
        # No case looks at these fields. Only the descriptions can tell.
        (
            "fixture/billing/rules/clients.py", '"plan", "mode")', '"plan")',
            "authentication.txt", "'mode' is a required property",
        ),
        (
            "fixture/billing/openapi.yaml", "Text: &text {type: string}",
            "Text: &text {type: string, maxLength: 12}", "authentication.txt", "is too long",
        ),
        (
            "payments.txt", '"status": "paid"', '"status": "ok"',
            "payments.txt", "breaks the provider's description",
        ),
        (
            "fixture/billing/rules/payments.py", '"customer"', '"client"',
            "payments.txt", "'customer' is a required property",
        ),
    ],
    ids=["server", "description", "mock", "request to the provider"],
)  # fmt: skip
def test_planted_drift_turns_the_corpus_red(project, cctr, path, old, new, file, said):
    copy = shutil.copytree(SUITE, project / "e2e")
    text = (copy / path).read_text()
    assert old in text
    (copy / path).write_text(text.replace(old, new, 1))
    outcome = cctr(f"e2e/{file}")
    assert outcome.code == 1, outcome.text
    assert said in outcome.out
