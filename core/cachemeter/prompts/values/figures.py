"""Which numbers in prose are live: counts, a user's own figures, and readings."""

import re

from cachemeter.prompts.values.claims import Claim, is_about_the_user
from cachemeter.prompts.values.kinds import COUNTER, STATE, USER, Kind
from cachemeter.prompts.values.source import REACH
from cachemeter.prompts.values.vocabulary import senses

_RANGE_AFTER = re.compile(r" ?(?:[-–~] ?\d|\+|to \d|and \d|or |x\b)")
_RANGE_BEFORE = re.compile(r"(?:\d ?(?:[-–~]|to|and|or(?: \w+)?)| [<>≤≥]=?) ?$")
_OUT_OF = re.compile(r"\d(?: ?/ ?| [^\d]{1,6} )\d")
_OF_THE = re.compile(" of the ")
_PRODUCT_NAME = re.compile(r" [A-Z]\w* $")
_WORD_BACKWARDS = re.compile(r"[ #]*\w+")
_HELD_OR_COUNTED = senses("copula", "counter", "period", "state", "detail")
_STATES_A_READING = senses("copula", "present", "counter", "detail", "state")


def kind_of_figure(claim: Claim) -> Kind | None:
    if _is_part_of_a_rule(claim):
        return None
    if _is_what_remains(claim) or _is_a_position(claim):
        return COUNTER
    if claim.is_in_an_order or "fixed" in claim.said_before:
        return None
    is_current = "now" in claim.last(6) | claim.next(4)
    if is_about_the_user(claim.before) and claim.said_before & senses("copula", "detail", "state"):
        return USER if is_current or _is_the_users(claim) else None
    return STATE if _is_a_reading(claim) or (is_current and _is_stated(claim)) else None


def _is_part_of_a_rule(claim: Claim) -> bool:
    if claim.is_followed_by(_RANGE_AFTER) or _RANGE_BEFORE.search(claim.lead[-16:]):
        return True
    if claim.said_before & senses("own", "schema") or "fixed" in claim.last(2):
        return True
    if claim.next(3) & senses("condition", "example") or "month" in claim.last(1) | claim.next(1):
        return True
    return "fixed" in claim.next(1) and "remaining" not in claim.next(3)


def _is_what_remains(claim: Claim) -> bool:
    if claim.is_in_an_order or "remaining" not in claim.last(2) | claim.next(4):
        return False
    # "Used" and "left" have other meanings.
    return len(claim.before) <= 2 or bool((claim.last(4) | claim.next(3)) & _HELD_OR_COUNTED)


def _is_a_position(claim: Claim) -> bool:
    """As in "step 7 of 25", "Turn 7." and "This is your 3rd attempt"."""
    if "ordinal" not in claim.last(1):
        return "present" in claim.last(1) and "ordinal" in claim.next(1)
    stands_alone = len(claim.before) == 1 and (not claim.after or claim.is_followed_by(_OF_THE))
    is_announced = _OUT_OF.search(claim.value) or claim.last(3) & senses("present", "now")
    if not (stands_alone or is_announced) or "fixed" in claim.next(2):
        return False
    return not _is_one_of_a_series(claim)


def _is_one_of_a_series(claim: Claim) -> bool:
    """Whether "Step 1" has a "Step 2" near it, as the steps of a procedure do."""
    word = claim.source.leftwards(_WORD_BACKWARDS, claim.start)
    around = claim.source.text[max(0, claim.start - 5 * REACH) : claim.end + 5 * REACH]
    return bool(word) and sum(rest[:1].isdigit() for rest in around.split(word)[1:]) > 1


def _is_the_users(claim: Claim) -> bool:
    """Not an entitlement ("has 30 days"), a product's version or part of an instruction."""
    if claim.last(2) & senses("detail", "state"):
        return True
    if "period" in claim.next(2) or "command" in claim.said_before:
        return False
    is_held = claim.last(3) & senses("copula", "detail", "recent")
    return bool(is_held) and not _PRODUCT_NAME.search(claim.lead)


def _is_a_reading(claim: Claim) -> bool:
    """As in "The battery is at 18%", "It is 9° and raining" and "has 3 open tickets"."""
    subject = [word for word in claim.before if not word & senses("copula", "now")]
    if subject and subject[-1] & senses("state", "locative"):
        return True
    if not claim.said_before & senses("copula", "present"):
        return False
    return "state" in claim.next(2) or claim.next(2) >= {"recent", "material"}


def _is_stated(claim: Claim) -> bool:
    """Whether a number near "now" or "ago" is what the sentence reports."""
    if claim.next(2) >= {"period", "now"}:
        return True
    if claim.before[-4:].count(senses()) > 2 or "setting" in claim.said_before:
        return False
    return "°" in claim.value or bool((claim.said_before | claim.next(3)) & _STATES_A_READING)
