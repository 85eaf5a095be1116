import pytest

import cachemeter

SIZE = {"requests_per_month": 1, "input_tokens_per_request": 9, "output_tokens_per_request": 1}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"cache_hit_rate": "140%"}, "`cache_hit_rate` must be at most 100%, not 140%."),
        ({"cache_hit_rate": 1.4}, "`cache_hit_rate` must be at most 1, not 1.4."),
        ({"batch_share": " -5 % "}, "`batch_share` must be 0% or more, not -5 %."),
        ({"discount": "100%"}, "`discount` must be less than 100%, not 100%."),
        ({"baseline": {"cacheHitRate": "101%"}}, "must be at most 100%, not 101%."),
        ({"baseline": {"batch_discount": "100%"}}, "must be less than 100%, not 100%."),
    ],
)
def test_a_limit_is_given_in_the_unit_that_was_typed(fields, message):
    with pytest.raises(cachemeter.InputError) as error:
        cachemeter.estimate(**SIZE | {"cache_hit_rate": 0.5} | fields)
    assert str(error.value).endswith(message)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--write-rate 140%", "at most 100%, not 140%"),
        ("--sensitivity --swing 0%", "more than 0%, not 0%"),
        ("--forecast --monthly-growth -100%", "more than -100%, not -100%"),
    ],
)
def test_flags_answer_in_per_cent(cli, flags, message):
    size = "--requests-per-month 1M --input-tokens 2k --output-tokens 1 --hit-rate 60%"
    assert message in " ".join(cli("estimate", *f"{size} {flags}".split()).err.split())
