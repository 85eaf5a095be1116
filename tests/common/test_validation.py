from decimal import Decimal

import pytest
from pydantic import Field

from cachemeter import InputError
from cachemeter.common.errors import fields_named
from cachemeter.common.validation import Checked, Count, Share, parse_json, snake_case


class Turn(Checked):
    token_count: Count


class Body(Checked):
    hit_rate: Share = Field(description="the share read")
    turns: list[Turn] | None = None


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "`hitRate` is required: the share read."),
        ([], "The request must be an object."),
        ({"hitRate": 60}, "`hitRate` must be at most 1, not 60."),
        ({"hitRate": -1}, "`hitRate` must be 0 or more, not -1."),
        ({"hitRate": float("nan")}, "`hitRate` must be a finite number, not nan."),
        ({"hitRate": "0.6"}, "`hitRate`: “0.6” is not a number."),
        ({"hitRate": True}, "`hitRate`: “True” is not a number."),
        ({"hitRate": None}, "`hitRate` must be a number."),
        ({"hitRat": 1}, "“hitRat” is not a known field. Did you mean `hitRate`?"),
        (
            {"hitRate": 1, "turns": [{"tokenCount": 1.5}]},
            "`turns[0].tokenCount` must be a whole number, not 1.5.",
        ),
        (
            {"hitRate": 1, "turns": [{"tokensCount": 1}]},
            "“turns[0].tokensCount” is not a known field. Did you mean `tokenCount`?",
        ),
    ],
)
def test_one_message_names_the_field(body, message):
    with pytest.raises(InputError) as error:
        Body.check(body)
    assert str(error.value) == message


def test_typed_input_may_be_text():
    body = Body.check({"hitRate": "60%", "turns": [{"tokenCount": "2k"}]}, typed=True)
    assert (body.hit_rate, body.turns[0].token_count) == (Decimal("0.6"), 2000)


def test_a_caller_can_respell_the_fields():
    with pytest.raises(InputError, match="`hit_rate` is required"), fields_named(snake_case):
        Body.check({})


@pytest.mark.parametrize(
    ("text", "message"),
    [('{\n"a": }', "line 2, column 6"), ("[" * 100_000, "too deeply"), ("9" * 5000, "too long")],
    ids=["broken", "deep", "long"],
)
def test_bad_json_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse_json(text, "The body")
