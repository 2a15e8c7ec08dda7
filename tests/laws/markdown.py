"""A generated file as a Markdown document."""

import textwrap

from laws.corpus import Answer


def document(maker, file):
    """Its cases stand in `cctr` fences, and a terminal session follows them."""
    fences = [_placed(maker, f"```cctr\n{case}```") for case in file.cases]
    return "\n\n".join(["# A guide", *fences, *_session(maker)]) + "\n"


def _session(maker):
    first, second = maker.key(), maker.key()
    maker.ask(first, Answer("one\ntwo\nthree"), [Answer("one\ntwo\nfour")])
    maker.ask(second, Answer(err="no", status=3), [Answer(err="no"), Answer(err="on", status=3)])
    lines = [f"$ which=$(cat {first}.cfg)", "$ sh \\", "> app/$which", "one", "...", "three"]
    lines += [f"$ sh app/{second}", "no", "[3]"]
    session = "\n".join(["<!-- cctr %timeout 1m -->", "```console", *lines, "```"])
    return [f'```text title="{first}.cfg"\n{first}\n```', _placed(maker, session)]


def _placed(maker, fence):
    in_a_list = "1. Then:\n\n" + textwrap.indent(fence, "   ")
    return maker.choice([fence, fence.replace("```", "~~~~"), in_a_list])
