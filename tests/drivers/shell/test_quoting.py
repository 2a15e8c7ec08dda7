"""A value reaches a command as data: one word, unchanged, wherever its reference stands."""

import os
from types import SimpleNamespace

import pytest
from harness import case
from hypothesis import example, given
from hypothesis import strategies as st
from running import IS_OLD_BASH, SHELLS, assert_passes, examples

from cctr.drivers.shell import run_in_fresh_shell
from cctr.drivers.shell.launching import Command
from cctr.drivers.shell.shared import ShellProcess
from cctr.model.observation import Data, Refused
from cctr.model.settings import Settings
from cctr.process.child import Limits
from cctr.process.control import Alarm
from cctr.process.stopping import Leftovers

LIMITS = Limits(120, 1 << 20, Alarm())
# `@` is the reference. `put` writes each of its arguments in brackets.
PUT = "put() { printf '[%s]' \"$@\"; }\n"
CONTEXTS = {
    "put @": "[@]",
    "put a@b@": "[a@b@]",
    'put "@" "it\'s @"': "[@][it's @]",
    "put '@' 'a\"@\\'": '[@][a"@\\]',
    "put \\' @ \\\" @": "['][@][\"][@]",
    'put "\\"@" "\\@"': '["@][\\@]',
    'x=@; put "$x"': "[@]",
    'put "$(put @ "@" \'@\')"': "[[@][@][@]]",
    'put "`put @`"': "[[@]]",
    'x=`put "@" \'@\'`; put "$x"': "[[@][@]]",
    'put "${none:-@}" ${none:-@} "${none:-"@"}"': "[@][@][@]",
    'x=a@b; put "${x#a@}"': "[b]",
    "case @ in @) put same;; *) put other;; esac": "[same]",
    "case unlikely- in @-) put pattern;; *) put text;; esac": "[text]",
    'put "$(echo case) @"': "[case @]",
    'put "`put \\"@\\"`"': "[[@]]",
    "# it's @\nput @ # \"@\nput a#@": "[@][a#@]",
    "put a\\ #@ $(put b)#@ `put c`#@ d\\\n#@": "[a #@][[b]#@][[c]#@][d#@]",
    "(put @)#'\nput \\\n#'\nput @": "[@][][@]",
    "put $((1 << 2)) @": "[4][@]",
    'for x in @ @; do put "$x"; done': "[@][@]",
    "cat <<EOF\n@ '@' \"@\" $(put @)\nEOF": "@ '@' \"@\" [@]\n",
    "cat <<'EOF'\n@ $x `x` \\@ \\\nEOF": "@ $x `x` \\@ \\\n",
    'cat <<"A B"; cat <<\\C; put @\n@\nA B\n$@\nC': "@\n$@\n[@]",
    "cat <<-'EOF'\n\t.@\n\tEOF": ".@\n",
    "cat <<'EOF'\nit's\nEOF\nput @": "it's\n[@]",
}
if not IS_OLD_BASH:
    CONTEXTS['put "$(case a in a) put @;; esac)"'] = "[[@]]"
BEYOND_SH = {
    "put $'\\t@\\''": "[\t@']",
    "cat <<< @": "@\n",
    'a=(@ "@"); put "${#a[*]}" "${a[1]}"': "[2][@]",
    "[[ @ == @ && other- != @- ]] && put same": "[same]",
    "cat <(put @)": "[@]",
}
PIECES = [*"'\"\\$`*?~!#&|;<>(){}[]= \t\n-", "$(touch ran)", "${x}", "\nEOF\n", "__CCTR_END"]
CHARACTERS = (st.integers(1, 0xFF) | st.integers(1, 0xD7FF) | st.integers(0xE000, 0x10FFFF)).map(
    chr
)
VALUES = st.lists(st.sampled_from(PIECES) | CHARACTERS, max_size=12).map("".join)


def command(text, value, shell, scratch):
    first, *rest = text.split("@")
    parts = [PUT + first, *(part for piece in rest for part in (Data(value, "<<v>>"), piece))]
    return Command(tuple(parts), shell, os.environ, str(scratch))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    path = tmp_path_factory.mktemp("scratch")
    (path / "work").mkdir()
    return path


@pytest.mark.parametrize("shell", SHELLS)
@examples(quick=30, soak=200)
@given(value=VALUES, is_shared=st.booleans())
@example(value="", is_shared=False)
@example(value="*", is_shared=False)
@example(value="=ls", is_shared=False)
@example(value="a  'b' \"c\" $(touch ran) \\n\n\nEOF\n", is_shared=True)
def test_any_value_arrives_unchanged_in_each_context(scratch, shell, value, is_shared):
    contexts = CONTEXTS if shell == "sh" else CONTEXTS | BEYOND_SH
    script = "{\n" + "\nprintf '\\0'\n".join(contexts) + "\n} > got"
    todo, leftovers = command(script, value, shell, scratch), Leftovers()
    if is_shared:
        bare = SimpleNamespace(settings=Settings())
        shared = ShellProcess(bare, todo, leftovers)
        seen, _ = shared.run(bare, todo, LIMITS, is_merged=False)
        shared.end(LIMITS)
        shared.close()
    else:
        seen, _ = run_in_fresh_shell(todo, LIMITS, leftovers)
    assert seen == (b"", b"", 0, None)
    got = (scratch / "work/got").read_bytes().decode().split("\0")
    wanted = {text: output.replace("@", value) for text, output in contexts.items()}
    assert dict(zip(contexts, got, strict=True)) == wanted
    assert os.listdir(scratch / "work") == ["got"]
    assert os.listdir(scratch) == ["work"]


@pytest.mark.parametrize(
    "text",
    [
        "echo $((@ + 1))",
        'echo "$(( (1) * @ ))"' if IS_OLD_BASH else 'echo "$(( (1) * "@" ))"',
        "echo $[@]",
        "((x = @))",
        "for ((i = 0; i < @; i++)); do :; done",
        "if true; then let x=@; fi",
        "declare -i x=@",
        '[[ 1 -eq 1 && "@" -gt 0 ]]',
        "a[@]=1",
        "a=([0]=1 [@]=2)",
        "a=(1 2); echo ${a[@]}",
        "x=abc; echo ${x:0:@}",
        "cat <<EOF\n$((@))\nEOF",
    ],
)
def test_arithmetic_takes_only_a_number(scratch, text):
    def run(value):
        return run_in_fresh_shell(command(text, value, "bash", scratch), LIMITS, Leftovers())

    assert run("1")[0].status == 0
    with pytest.raises(Refused, match="<<v>> stands in shell arithmetic"):
        run("a[$(touch ran)]")


@pytest.mark.parametrize(
    ("text", "cause"), [("cat <<a@", "delimiter"), ("$(" * 2000 + "@", "nests too deeply")]
)
def test_a_place_that_cannot_hold_data_is_refused(scratch, text, cause):
    with pytest.raises(Refused, match=cause):
        run_in_fresh_shell(command(text, "x", "bash", scratch), LIMITS, Leftovers())


def test_a_capture_and_its_parts_reach_a_later_command(project):
    project.write("s/fixture/doc", '{"a b": ["$(x)\\n\'", {"n": 1.50}], "key": "a b"}')
    outcome = project.corpus(
        case("cat doc", "<<doc: json object>>")
        + case("""echo '"a b"'""", "<<key: json string>>")
        + case("printf %s <<doc>> | cmp - doc")
        + case("printf '[%s]' <<doc[key][0]>> '<<doc[key][1]>>'", '[$(x)\n\'][{"n":1.50}]')
        + case(": <<key>>; cat /proc/$$/cmdline; env", "<<all>>", where=["all not contains key"])
    )
    assert_passes(outcome, 5)
