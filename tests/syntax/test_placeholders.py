"""Text that is cut at its references."""

import pytest

from cctr.syntax.placeholders import split_template


def pieces(text, **options):
    parts = split_template(text, lambda found: found.name == "id", **options)
    return [part if isinstance(part, str) else (part.name,) for part in parts]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('/a/<<"<<id>>">>/<<id>><<id>>', ["/a/<<id>>/", ("id",), ("id",)]),
        ('<<"{{ id }}">> <<other>>', ["{{ id }} <<other>>"]),
        ('cat <<"EOF">>log', ['cat <<"EOF">>log']),
    ],
)
def test_a_quoted_placeholder_is_text(text, wanted):
    assert pieces(text) == wanted


def test_a_shell_command_keeps_its_quotes():
    assert pieces('<<"<<id>>">>', has_quotes=False) == ['<<"<<id>>">>']
