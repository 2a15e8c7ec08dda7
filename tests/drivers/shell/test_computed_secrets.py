"""A secret is learned from its variable's value, however a shell came to set it."""

import pytest
from harness import case
from running import SHELLS, assert_passes

from cctr.drivers.shell.computed_secrets import Watch

SHOW = 'echo "refused $NAME"'
SETTINGS = [
    f". ./creds; {SHOW}",
    f"read -r NAME < value; {SHOW}; false",
    f"NAME=$(cat value)\n{SHOW}\nunset NAME",
    f"export $(cat creds); exec sh -c '{SHOW}'",
    f'eval "$(cat creds)"; trap : EXIT; {SHOW}',
    f"(. ./creds; {SHOW})",
    f"while read -r NAME; do {SHOW}; done < value",
    f"load() {{ . ./creds; {SHOW}; }}; load",
    f"read -r NAME < value && {SHOW}",
    f"said=$(A=1 NAME=$(cat value) B=2 sh -c '{SHOW}'); echo \"$said\"",
    f"NAME=$(cat value) sh -c '{SHOW}'",
    f"set -x; . ./creds; {SHOW}",
    f"NAME=VALUE sh -c '{SHOW}'",
    f'ask() {{ read -r "$1" < value; }}; true | true; ask NAME; {SHOW}',
]


def plant(project, number, name, text):
    """Each suite has a value of its own, since a secret stays hidden once any has shown it."""
    value = f"hunter{number:03}hunter"
    project.write(f"c/{number}/fixture/value", f"{value}\n")
    project.write(f"c/{number}/fixture/creds", f"{name}={value}\n")
    project.write(f"c/{number}/lib.sh", f". ./creds; echo $(({number})) > /dev/null\n")
    project.write(f"c/{number}/t.txt", text.replace("NAME", name).replace("VALUE", value))


@pytest.mark.parametrize("top", ["", "%one-shell\n", "%pty\n"])
@pytest.mark.parametrize("shell", SHELLS)
def test_a_variable_that_a_command_sets(project, cctr, shell, top):
    for number, command in enumerate(SETTINGS):
        declared = number % 2 == (shell == "bash")
        head = f"%shell {shell}\n{top}{'%secret NAME' * declared}\n"
        plant(project, number, "PIN" if declared else "api_token", head + case(command, "ok"))
    outcome = cctr("c", "-vv")
    assert "hunter" not in outcome.text
    assert outcome.out.count("+refused [secret ") == len(SETTINGS)
    cctr("c", "-u")
    assert not any("refused hunter" in f.read_text() for f in project.root.glob("c/*/t.txt"))


@pytest.mark.parametrize("shell", SHELLS)
def test_a_command_that_does_not_end_by_itself(project, cctr, shell):
    hang, dies = f"{SHOW}; sleep 600", ["%service s", "%ready if: false"]
    texts = [
        "%source lib.sh\n" + case(hang, directives=["%timeout 2s"]),
        "%one-shell\n" + case(f"read NAME < value; {hang}", directives=["%timeout 2s"]),
        "%source lib.sh\n" + case(f"{SHOW}; exit 1", directives=dies),
        case('read NAME < value; exec sh -c "echo refused $NAME; exit 1"', directives=dies),
    ]
    for number, text in enumerate(texts):
        plant(project, number, "PIN", f"%shell {shell}\n%secret NAME\n{text}")
    outcome = cctr("c")
    assert "hunter" not in outcome.text
    assert outcome.out.count("| refused [secret PIN]") == len(texts)


@pytest.mark.parametrize("top", ["", "%one-shell\n"])
@pytest.mark.parametrize("shell", SHELLS)
def test_watching_changes_nothing_for_the_command(project, cctr, shell, top):
    cases = [
        case("set -u; A_TOKEN=1; set +e; (exit 3)\necho $?", "3"),
        case("A_TOKEN='a  *' printenv A_TOKEN; A_TOKEN=$(exit 4) 2>&1 || echo $?", "a  *\n4"),
        case("set -a; A_TOKEN=1; B_KEY=2\nenv | grep -e __cctr -e ^A_TOKEN", "A_TOKEN=1"),
        case("A_TOKEN=1; exec 3>a 4>a 5>a 6>a 7>a; B_KEY=2\ncat a", directives=["%silent"]),
    ]
    if shell == "bash":
        cases += [
            case("A_TOKEN=1; : word; echo $_; false | true || echo ${PIPESTATUS[*]}", "word\n1 0"),
        ]
    project.write("s/t.txt", f"%shell {shell}\n{top}" + "".join(cases))
    assert_passes(cctr("s", "--strict"), len(cases))


@pytest.mark.parametrize(
    "script",
    [
        'curl -H "$API_TOKEN" ${PIN} .',
        "ls . source",
        "echo a. b",
        "export A=$B",
        "read line",
        "SPIN=1",
        "PIN=1234 API_TOKEN='a b' login",
        "# export API_TOKEN",
    ],
)
def test_a_command_that_can_set_no_secret_is_not_watched(script):
    assert not Watch(("PIN",), print).may_be_set_by(script)
