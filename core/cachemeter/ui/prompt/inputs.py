"""The Prompt page's inputs. They live in session state, so that a page switch loses none."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from pydantic.alias_generators import to_snake

from cachemeter.common.errors import InputError, fields_named, quoted
from cachemeter.common.files import DATA_DIR, decode_text, refuse_over
from cachemeter.common.formatting import counted
from cachemeter.prompts.analysis import MAX_BYTES, run_analysis
from cachemeter.prompts.request import MAX_SAMPLES, AnalyzeRequest
from cachemeter.prompts.result import Analysis
from cachemeter.prompts.tokens import without_surrogates
from cachemeter.ui.display import EXAMPLE, label_answers, refuse
from cachemeter.ui.handoff import take_label, take_requests
from cachemeter.ui.prices import own_rate_inputs, pick_model, price_book
from cachemeter.ui.uploads import Files, take_uploads

CONSTANTS, PER_REQUEST = "prompt_constants", "prompt_per_request"
_EXAMPLES = {
    "Support prompt": ["support.txt"],
    "Two turns of an agent": ["agent-1.json", "agent-2.json"],
}
# A browser's text box slows to a crawl on more than this.
_MAX_EDITABLE_CHARACTERS = 200_000
_state = st.session_state


def prepare() -> None:
    """Takes what another page sent, or else opens on an example."""
    requests, model = take_requests()
    if requests:
        _load(requests, "Sent from another page.", take_label())
        _state["prompt_model"] = model if model and price_book().find(model) else None
    elif "prompt_texts" not in _state:
        _load_example(next(iter(_EXAMPLES)))
    label_answers(_state.get("prompt_label"))


def texts() -> list[str]:
    given: list[str] = _state["prompt_texts"]
    for row in range(0, len(given), 2):
        columns = st.columns(min(len(given), 2))
        for index, column in zip(range(row, len(given)), columns, strict=False):
            with column:
                _text_box(index, given)
    _toolbar(len(given))
    if refusal := _state.pop("prompt_refusal", None):
        refuse(refusal, "Back to the text above")
    return [text for text in given if text.strip()]


def settings() -> dict[str, Any]:
    model, traffic, more = st.columns([5, 3, 2], vertical_alignment="bottom")
    with model:
        name = pick_model("prompt_model", placeholder="The request's own, or sample pricing")
    with traffic:
        requests = _typed("Requests a month", "prompt_traffic", "Optional, such as 1.5M")
    with more, st.popover("Your own figures", width="stretch"):
        pricing = own_rate_inputs("prompt_rates")
        tokens = _typed("Provider's token count", "prompt_provider_tokens", "For the first request")
    return {
        "model": name,
        "requestsPerMonth": requests,
        "pricing": pricing,
        "providerTokens": tokens,
        "constants": list(_state.get(CONSTANTS, ())),
        "perRequest": list(_state.get(PER_REQUEST, ())),
    }


def analysis_of(given: list[str], fields: dict[str, Any]) -> Analysis:
    """Kept until an input changes, so that opening a tab does not analyse 8 MiB again."""
    asked = (given, fields, price_book())
    if _state.get("prompt_asked") != asked:
        with fields_named(_as_label):
            request = AnalyzeRequest.check({"requests": given, **fields}, typed=True)
            _state["prompt_analysis"] = run_analysis(request, price_book())
        _state["prompt_asked"] = asked
    analysis: Analysis = _state["prompt_analysis"]
    return analysis


def marks(is_measured: bool) -> None:
    boxes = {PER_REQUEST: ("Treat as per-request", "Paste text that changes")}
    if not is_measured:
        boxes[CONSTANTS] = ("Treat as constant", "Paste text that never changes")
    for column, (key, (label, placeholder)) in zip(st.columns(2), boxes.items(), strict=False):
        column.multiselect(
            label,
            _state.get(key, []),
            placeholder=placeholder,
            accept_new_options=True,
            key=key,
            persist_state="session",
        )


def mark_constant(text: str) -> None:
    _state[CONSTANTS] = list(dict.fromkeys([*_state.get(CONSTANTS, ()), without_surrogates(text)]))


def _text_box(index: int, given: list[str]) -> None:
    label = "Prompt or request body" if len(given) == 1 else f"Request {index + 1}"
    if len(given[index]) > _MAX_EDITABLE_CHARACTERS:
        st.info(f"{label}: {counted(len(given[index]), 'character')}, too long to edit here.")
        return
    key = f"prompt_text_{index}"
    if _state.get(key) != (shown := without_surrogates(given[index])):
        _state[key] = shown
    st.text_area(
        label,
        height=130,
        placeholder="Paste a prompt, a request body for any major provider, or a curl command",
        key=key,
        persist_state="session",
        on_change=_edit,
        args=(index,),
    )


def _toolbar(count: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Add a request to compare",
            icon=":material/add:",
            type="tertiary",
            disabled=count >= MAX_SAMPLES,
            on_click=_state["prompt_texts"].append,
            args=("",),
        )
        with st.popover("Upload", icon=":material/upload:", type="tertiary"):
            label = f"Up to {MAX_SAMPLES} prompts or request bodies to compare"
            take_uploads(label, "prompt_files", _load_uploads, max_upload_size=9)
        with st.popover("Examples", icon=":material/lightbulb:", type="tertiary"):
            for name in _EXAMPLES:
                st.button(name, type="tertiary", on_click=_load_example, args=(name,))
        st.button("Clear", icon=":material/close:", type="tertiary", on_click=_load, args=([""],))
        if origin := _state.get("prompt_origin"):
            st.caption(origin, text_alignment="right")


def _typed(label: str, key: str, placeholder: str) -> str | None:
    text = st.text_input(label, placeholder=placeholder, key=key, persist_state="session")
    return text.strip() or None


def _edit(index: int) -> None:
    if index < len(_state["prompt_texts"]):
        _state["prompt_texts"][index] = _state[f"prompt_text_{index}"]
    _state.update(prompt_origin=None, prompt_label=None)


def _load(given: Sequence[str], origin: str | None = None, label: str | None = None) -> None:
    _state.update(prompt_texts=list(given), prompt_origin=origin, prompt_provider_tokens="")
    _state.update({CONSTANTS: [], PER_REQUEST: [], "prompt_label": label})


def _load_example(name: str) -> None:
    paths = [DATA_DIR / "prompts" / file for file in _EXAMPLES[name]]
    origin = "This is an example. Paste your own over it."
    _load([path.read_text(encoding="utf-8") for path in paths], origin, EXAMPLE)


def _load_uploads(uploads: Files) -> None:
    # By length first, so that 2.json comes before 10.json.
    files = sorted(uploads, key=lambda file: (len(file[0]), file[0]))
    try:
        if len(files) > MAX_SAMPLES:
            raise InputError(f"That is {len(files)} files. Give at most {MAX_SAMPLES}.")
        refuse_over(sum(len(data) for _, data in files), MAX_BYTES, "The upload")
        if empty := [name for name, data in files if not data.strip()]:
            raise InputError(f"{quoted(empty[0])} is empty.")
        _load([decode_text(data, quoted(name)) for name, data in files])
    except InputError as error:
        _state["prompt_refusal"] = str(error)


def _as_label(field: str) -> str:
    if field.startswith("requests["):
        number = int(field[len("requests[") : -1]) + 1
        return f"Request {number}" if len(_state["prompt_texts"]) > 1 else "This"
    labels = {"requestsPerMonth": "Requests a month", "providerTokens": "Provider's token count"}
    words = to_snake(field.removeprefix("pricing.")).replace("_per_million", " price")
    return labels.get(field) or words.replace("_", " ").capitalize()
