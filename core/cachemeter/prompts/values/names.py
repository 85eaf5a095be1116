"""Which names, paths and quotations in prose are live: the user, and where they are."""

import re

from cachemeter.prompts.values.claims import SUBJECT_WORDS, Claim, is_about_the_user
from cachemeter.prompts.values.kinds import STATE, USER, Kind
from cachemeter.prompts.values.vocabulary import pooled, read, senses, senses_in

_PLURAL = re.compile(r" (?!(?:lives|works|wants|needs|prefers|dans|depuis)\b)[a-z]{3,}[^su\W]s\b")
_DESCRIPTION = re.compile(r", who|, an? | \(| today")
_SET_OFF = re.compile(r", | \(")
_POINTERS = (" is ", " named ", " called ", " as ", " — ", " – ")
_CUES = senses("introduction", "acquaintance", "locative", "person", "state", "now")
_COMMON_NOUNS = senses(
    "person", "own", "plural", "id", "time", "state", "occasion", "command", "you"
)


def kind_of_name(claim: Claim) -> Kind | None:
    if not claim.said_before & _CUES or _is_no_value(claim):
        return None
    if "acquaintance" in claim.last(1):
        return USER if claim.is_followed_by(_DESCRIPTION) else None
    # In "speaking with the customer Ana" the cue is two words back.
    cue = pooled([word for word in claim.before if not word & senses("person", "now")][-1:])
    if "introduction" in cue:
        return None if "person" in claim.next(1) else USER
    if claim.is_in_an_order:
        return None
    if "locative" in cue:
        return STATE
    return None if claim.said_before & senses("own", "fixed") else _kind_when_stated(claim)


def _is_no_value(claim: Claim) -> bool:
    if claim.form == "quoted" and not claim.last(2) & senses("copula", "locative", "detail", "now"):
        return True
    if claim.form == "name" and (claim.value == "I" or senses_in(claim.value) & _COMMON_NOUNS):
        return True
    # In "helping Acme customers" the name only describes the noun after it.
    return "plural" in claim.next(2) or "own" in claim.next(1) or claim.is_followed_by(_PLURAL)


def _kind_when_stated(claim: Claim) -> Kind | None:
    if _is_a_full_name(claim):
        return USER
    if is_about_the_user(claim.before):
        return USER if _is_the_users_name(claim) or _is_a_detail(claim) else None
    if "copula" in claim.last(1) and "state" in claim.last(3):
        return STATE
    is_current = "now" in claim.last(4) and "copula" in claim.said_before
    return STATE if is_current and _is_a_detail(claim) else None


def _is_a_full_name(claim: Claim) -> bool:
    """As in "The person asking is Helen Wu" and "helping a flyer named Ana Lobo"."""
    if claim.form != "name" or " " not in claim.value or "person" not in claim.said_before:
        return False
    is_a_role_to_play = "you" in claim.before[0] and "introduction" not in claim.said_before
    if is_a_role_to_play or claim.next(1) & senses("person", "detail"):
        return False
    return claim.lead.endswith(_POINTERS)


def _is_the_users_name(claim: Claim) -> bool:
    """As in "The user is Ana", "The caller, Ana," and "Customer Ana is"."""
    # One unknown word may follow "signed-in" or "current": the name of the user's role.
    strangers = sum(not word & SUBJECT_WORDS for word in claim.before)
    if strangers > (1 if "now" in claim.before[0] else 0) or "person" in claim.next(1):
        return False
    # Fillers count here: "is a Beginner" and "hat ein Recht" name nobody.
    last_word = pooled(read(claim.lead)[-1:])
    if "copula" in last_word:
        return True
    is_set_off = claim.lead.endswith((", ", "(", '"')) or claim.is_followed_by(_SET_OFF)
    is_a_subject = is_set_off or "copula" in claim.next(1)
    return "person" in last_word and claim.form != "token" and is_a_subject


def _is_a_detail(claim: Claim) -> bool:
    """As in "lives in Porto" and "is on the Gold plan"."""
    told = pooled([word for word in claim.before if "copula" not in word][-2:])
    has_a_verb = "copula" in claim.said_before or "detail" in claim.last(1)
    return has_a_verb and bool((told | claim.next(1)) & senses("detail", "state"))
