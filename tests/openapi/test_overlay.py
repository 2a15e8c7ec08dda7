import copy
import json

import pytest
from descriptions import described, excused, given, loaded, message

from cctr.openapi import overlay as overlay_module
from cctr.openapi.documents import Flaw
from cctr.openapi.overlay import Overlay

SHARED = {"n": 1}
DOCUMENT = {"a": SHARED, "b": SHARED, "list": [1, {"k": "x"}, 3, {"k": "y"}], "o": {"l": [1]}}


def applied(*actions, version="1.0.0", **fields):
    before = copy.deepcopy(DOCUMENT)
    text = json.dumps({"overlay": version, "actions": actions, **fields}, indent=1)
    changed, idle = Overlay("known.json", text.encode()).applied_to(DOCUMENT)
    assert before == DOCUMENT
    differing = {key: value for key, value in changed.items() if DOCUMENT.get(key) != value}
    return differing, [reason for _, reason in idle]


@pytest.mark.parametrize(
    ("actions", "changed"),
    [
        ([{"target": "$.a", "update": {"m": None}}], {"a": {"n": 1, "m": None}}),
        ([{"target": "$", "update": {"o": {"l": [2], "p": 1}}}], {"o": {"l": [1, 2], "p": 1}}),
        ([{"target": "$.o.l", "update": {"k": 1}}], {"o": {"l": [1, {"k": 1}]}}),
        ([{"target": "$.o['l','l']", "update": [2, 3]}], {"o": {"l": [1, 2, 3]}}),
        ([{"target": "$..n", "update": 2}], {"a": {"n": 2}, "b": {"n": 2}}),
        ([{"target": "$.a", "update": {"n": [1, 2]}}], {"a": {"n": [1, 2]}}),
        ([{"target": "$.list[?@.k]", "remove": True}], {"list": [1, 3]}),
        ([{"target": "$.o..*", "remove": True, "update": {"p": 1}}], {"o": {}}),
        (
            [{"target": "$.a.n", "remove": True}, {"target": "$.a", "update": {"m": 2}}],
            {"a": {"m": 2}},
        ),
        (
            [
                {"target": "$['a','b']", "update": {"m": {}}},
                {"target": "$.a.m", "update": {"x": 1}},
            ],
            {"a": {"n": 1, "m": {"x": 1}}, "b": {"n": 1, "m": {}}},
        ),
        (
            [
                {"target": "$.o.l[0]", "update": 2},
                {"target": "$.a", "copy": "$.o"},
                {"target": "$.o.l[0]", "update": 3},
            ],
            {"a": {"n": 1, "l": [2]}, "o": {"l": [3]}},
        ),
    ],
)
def test_actions_change_what_they_select_and_nothing_else(actions, changed):
    assert applied(*actions) == (changed, [])


def test_an_action_may_be_reused():
    shared = {"actions": {"two": {"fields": {"update": {"n": 2}}}}}
    action = {"$ref": "#/components/actions/two", "target": "$.a"}
    assert applied(action, version="1.2.0", components=shared) == ({"a": {"n": 2}}, [])


def test_an_action_that_does_nothing_is_told_with_its_line():
    text = b"overlay: 1.0.0\nactions:\n- target: $.a\n\n- remove: true\n  target: $.gone\n"
    _, idle = Overlay("known.yaml", text).applied_to(DOCUMENT)
    assert [(span.line, reason) for span, reason in idle] == [
        (3, "this action needs just one of 'update', 'copy' and 'remove: true'"),
        (5, "this action selects nothing"),
    ]


TOP = "overlay: 1.1.0\nactions:\n"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "1: it is not an overlay"),
        ("# The API\nopenapi: 3.0.3", "2: it is not an overlay"),
        ("info: {}\noverlay: 2.0.0", "2: it is of version 2.0.0"),
        ("overlay: 1.0.0\naction: []", "2: an overlay has no field 'action' here; did you mean"),
        ("overlay: 1.0.0\nactions: []", "2: 'actions' must be a list"),
        ('{"overlay": "1.0.0",\n\t"actions": [\n\t\t1]}', "3: an action must be an object"),
        (TOP + "- target: $\n update: {}", "4: "),
        (TOP + "- update: {}", "3: this action has no 'target'"),
        (TOP + "- target: $\n  updte: {}", "4: an overlay has no field 'updte'"),
        (TOP + "- target: $.a\n  remove: yes", "4: 'remove' must be true or false"),
        (TOP + "- remove: true\n  target: $.paths./a", "4: $.paths./a is not a JSONPath"),
        (TOP + "- target: '#/a'\n  remove: true", "3: #/a is not a JSONPath"),
        (TOP + "- target:\n  remove: true", "3: 'target' must be a JSONPath"),
        (TOP + "- target: $\n  $ref: nothing", "4: there is no action nothing"),
        (TOP + "- target: $\n  remove: true", "3: it would remove the whole description"),
        (TOP + "- target: $.a\n  update: 1", "3: it selects an object, and gives a plain value"),
        (
            TOP + "- target: $.a\n  update: {n: []}",
            "3: 'n' is a plain value, and it gives an array",
        ),
        (TOP + "- target: $.a\n  copy: $.*", "3: its 'copy' must select one value, and selects 4"),
        (TOP + "- {target: $.o.l, copy: $.o.l}\n" * 60, "11: the actions add more than the limit"),
    ],
)
def test_a_flaw_is_told_with_its_line(monkeypatch, text, told):
    monkeypatch.setattr(overlay_module, "ADDED_VALUES", 500)
    with pytest.raises(Flaw) as raised:
        Overlay("known.yaml", text.encode()).applied_to(DOCUMENT)
    assert str(raised.value).startswith(f"known.yaml:{told}")


TEXT = {"type": "string"}
ODD = 'it\'s: "odd" #1 \\ é\n'


@pytest.mark.parametrize("version", ["3.0.3", "3.1.0"])
@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"properties": {ODD: TEXT, "200": TEXT}}, {ODD: None, "200": None}),
        ({"required": ["a", ODD], "additionalProperties": False}, {"no": 1, "": 2}),
        ({"items": {"enum": ["a"]}}, ["no", "1", 1e30, None, ODD, {}]),
        ({"items": TEXT}, [None, 1]),
        ({"items": {"$ref": "#/components/schemas/Text"}}, [None]),
        ({"properties": {"a": False}}, {"a": 1}),
        ({"items": False}, [1]),
        ({"properties": {str(n): TEXT for n in range(30)}}, {str(n): n for n in range(30)}),
        ({"oneOf": [{"$ref": "#/components/schemas/Text"}], "discriminator": "k"}, {"k": "x"}),
    ],
)
def test_the_actions_that_would_excuse_a_body_do(version, schema, value):
    description = described(schema, version, Text=TEXT)
    assert given(description, value)
    assert excused(description, response=message(value)) == []


def test_they_also_do_in_an_overlay_that_may_not_replace_a_type():
    overlay = "overlay: 1.1.0\nactions: [{target: $, update: {}}]"
    description = loaded(described(TEXT, "3.1.0").root.value, overlay=overlay)
    assert excused(description, response=message(None), version="1.1.0") == []
