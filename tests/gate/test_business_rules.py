"""The business-rules corpus passes on `billing`, and each of its files notices planted bugs."""

import re
import shutil
from collections import Counter
from typing import NamedTuple

import pytest
from harness import ROOT

pytestmark = pytest.mark.usefixtures("unmeasured")

SUITE = ROOT / "corpus/business-rules"
FILES = sorted(path.stem for path in SUITE.glob("[!_]*.txt"))


class Bug(NamedTuple):
    file: str
    module: str
    right: str
    wrong: str
    noticed_by: str


BUGS = [
    Bug("pricing", "rules/pricing", "seats >= 10", "seats > 10", "10 pro seats cost"),
    Bug("pricing", "rules/pricing", " + 50) // 100", ") // 100", "50 pro seats cost"),
    Bug(
        "rbac",
        "access",
        '"grant credits": "ROOT"',
        '"grant credits": "ADMIN"',
        "ADMIN gets exit 3 from credits grant",
    ),
    Bug(
        "rbac",
        "rules/clients",
        'client, "change plans"',
        'client, "view clients"',
        "BASE_USER gets exit 3 from plan set",
    ),
    Bug(
        "rbac",
        "access",
        '"view costs": "ADMIN"',
        '"view costs": "BASE_USER"',
        "BASE_USER gets exit 3 from usage report",
    ),
    Bug(
        "tenant-isolation",
        "access",
        'self.role != "ROOT" and client["id"]',
        'self.role == "BASE_USER" and client["id"]',
        "the next-door client looks like any other",
    ),
    Bug(
        "tenant-isolation",
        "rules/usage",
        "WHERE client = ? GROUP BY",
        "WHERE ? IS NOT NULL GROUP BY",
        "agents and spending do not show next door",
    ),
    Bug(
        "operational-modes",
        "rules/usage",
        '== "sandbox"',
        '== "trial"',
        "sandbox usage is counted, and free",
    ),
    Bug(
        "operational-modes",
        "access",
        "action in WRITES",
        "action in READS",
        "a read-only client can look",
    ),
    Bug("cost-tracking", "rules/usage", " + 999) // 1000", ") // 1000", "1001 tokens"),
    Bug(
        "cost-tracking",
        "rules/ledger",
        "if before + amount < 0:",
        "if before < 0:",
        "more than the balance is refused",
    ),
    Bug(
        "dashboard-api-contract",
        "rules/dashboard",
        '"balance": balance',
        '"balance": str(balance)',
        "dashboard has every field",
    ),
    Bug(
        "dashboard-api-contract",
        "rules/dashboard",
        "balance * 5 <",
        "balance * 5 <=",
        "a BASE_USER sees the balance",
    ),
    Bug(
        "agent-visibility",
        "rules/agents",
        '"private": {"ROOT"}',
        '"private": {"ROOT", "ADMIN"}',
        "hidden even from an ADMIN",
    ),
    Bug(
        "agent-visibility",
        "rules/usage",
        "    agents.show(session, client, agent)\n",
        "",
        "who cannot see it cannot use it",
    ),
    Bug(
        "credits-and-plans",
        "rules/clients",
        'chosen.credits - tenant["allowance"]',
        "chosen.credits",
        "an upgrade adds the difference",
    ),
    Bug(
        "credits-and-plans",
        "rules/clients",
        "allowance = allowance + ?",
        "allowance = allowance + 0 * ?",
        "neither takes nor earns credits",
    ),
]


def test_the_corpus_passes(project):
    outcome = project.run(SUITE, "--strict")
    assert outcome.code == 0, outcome.text
    assert int(re.search(r"All (\d+) tests passed", outcome.out)[1]) >= 60


def test_the_table_of_roles_has_every_action_that_the_program_knows():
    source = (ROOT / "fixture/billing/access.py").read_text()
    least_roles = dict(re.findall(r'"([a-z ]+)": "([A-Z_]+)"', source))
    statuses = {"ROOT": "0 3 3", "ADMIN": "0 0 3", "BASE_USER": "0 0 0"}
    rows = re.findall(r"(?m)^# ([a-z ]+)\n\|[^|]+(.+)", (SUITE / "rbac.txt").read_text())
    assert len(least_roles) >= 12
    assert {action: " ".join(re.findall("[0-9]", cells)) for action, cells in rows} == {
        action: statuses[role] for action, role in least_roles.items()
    }


def test_every_file_has_two_planted_bugs():
    planted = Counter(bug.file for bug in set(BUGS))
    assert len(FILES) == 8
    assert [file for file in FILES if planted[file] < 2] == []


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: f"{bug.file}: {bug.noticed_by}")
def test_a_planted_bug_turns_its_file_red(project, bug):
    # The copy follows the `fixture` link, so the bug never reaches the real program.
    suite = shutil.copytree(SUITE, project / "rules")
    module = suite / f"fixture/billing/{bug.module}.py"
    source = module.read_text()
    assert source.count(bug.right) == 1
    module.write_text(source.replace(bug.right, bug.wrong))

    outcome = project.run(suite / f"{bug.file}.txt", "-x")

    assert outcome.code == 1, outcome.text
    assert re.search(f"✗ rules/{bug.file}: .*{bug.noticed_by}", outcome.out), outcome.text
    assert "Traceback" not in outcome.out, "a crash is too easy to notice"
