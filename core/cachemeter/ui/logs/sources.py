"""The top of the Logs page: choosing logs, settling what is unclear, and one line about them."""

from pathlib import PurePath

import streamlit as st

from cachemeter.common.errors import InputError
from cachemeter.common.formatting import counted
from cachemeter.logs.explorer import Logs
from cachemeter.logs.loading.conventions import AmbiguousError
from cachemeter.logs.loading.engine import MappingNeededError
from cachemeter.logs.loading.files import is_log_name
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.ui.display import DEMO, errors_shown, label_answers, plain, refuse
from cachemeter.ui.logs import session
from cachemeter.ui.logs.load_report import export_buttons, show_load_report
from cachemeter.ui.logs.mapping import map_columns, mapping_in
from cachemeter.ui.logs.session import Choice
from cachemeter.ui.uploads import Files, take_uploads


def choose_logs() -> Logs | None:
    """The visitor's logs, at their prices, or None until they choose some."""
    with st.container():
        with st.container():
            failure = session.try_proposal()
            logs, choice = None, session.current_choice()
            if choice:
                with errors_shown(stop=False):
                    logs = session.logs_for(choice)
        label_answers(DEMO if choice and choice.kind == "demo" else None)
        if logs and choice and not failure:
            _summary_line(logs, choice)
        elif not isinstance(failure, AmbiguousError | MappingNeededError):
            st.write(
                "Drop in an export from a gateway, a provider's console, a tracing tool or a "
                "coding agent, or any table of token counts. Nothing is kept after you leave."
            )
            _pickers(choice)
        if failure and (proposed := session.proposal()):
            _settle(failure, proposed, _source(logs, choice) if logs and choice else None)
            st.stop()
    return logs


def _pickers(choice: Choice | None) -> None:
    take_uploads(
        "Log files",
        "log_upload",
        _take_files,
        accept_multiple_files="directory" if st.session_state.get("log_folder") else True,
        label_visibility="collapsed",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if not choice or choice.kind != "demo":
            st.button(
                "Try the synthetic demo log",
                icon=":material/science:",
                key="log_demo",
                type="secondary" if choice else "primary",
                on_click=_pick,
                args=(Choice("demo"),),
            )
        if (shared := session.served_choice()) and (not choice or choice.kind != "served"):
            st.button("Use the server's logs", on_click=_pick, args=(shared,))
        st.toggle("Choose a whole folder", key="log_folder", persist_state="session")
    st.caption(
        "JSON, JSON Lines, CSV, TSV, Parquet or xlsx, plain or in gzip or zip. Add a saved mapping "
        "file to reuse it. Name larger logs on the command line: `cachemeter PATH`."
    )


def _pick(choice: Choice) -> None:
    st.session_state["log_picker"] = False
    session.propose(choice)


def _take_files(files: Files) -> None:
    options, logs = LoadOptions(), []
    for name, data in files:
        if saved := mapping_in(name, data):
            options = options.updated(saved)
        elif PurePath(name).name == name or is_log_name(PurePath(name)):
            logs.append((name, data))
    earlier = session.proposal() or session.current_choice()
    if logs:
        _pick(Choice("uploads", tuple(logs), options))
    elif earlier:
        _pick(earlier.with_options(**dict(earlier.options.updated(options))))
    else:
        _pick(Choice("uploads", files))


def _source(logs: Logs, choice: Choice) -> str:
    if choice.kind == "demo":
        return "Synthetic demo log"
    files = [PurePath(file.file).name for file in logs.store.report.files]
    return files[0] if len(files) == 1 else counted(len(files), "file")


def _summary_line(logs: Logs, choice: Choice) -> None:
    report = logs.store.report
    problems = {
        "rejected": report.rejected_rows,
        "unpriced": report.unpriced_rows,
        "skipped file" + "s" * (len(report.skipped_files) > 1): len(report.skipped_files),
    }
    parts = [
        plain(_source(logs, choice)),
        counted(report.kept_rows, "row"),
        *(f":orange[{number:,} {what}]" for what, number in problems.items() if number),
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(" · ".join(parts), width="content")
        shown = st.session_state.get("log_report_open", False)
        st.button(
            "What was read",
            icon=f":material/expand_{'less' if shown else 'more'}:",
            icon_position="right",
            type="tertiary",
            key="log_report",
            on_click=st.session_state.update,
            kwargs={"log_report_open": not shown},
        )
        with st.popover("Export", type="tertiary"):
            export_buttons(logs.store)
        with st.popover("Change logs", type="tertiary", key="log_picker", on_change="rerun"):
            _pickers(choice)
            st.button("Close these logs", on_click=session.close_logs)
    for note in report.overlap_notes:
        st.info(plain(note), icon=":material/info:")
    if shown:
        with st.container(border=True):
            show_load_report(logs.store, choice)


def _settle(failure: InputError, choice: Choice, still_open: str | None) -> None:
    """Ask what would let the files load, or say why they cannot."""
    if isinstance(failure, AmbiguousError):
        with st.container(border=True):
            st.write(plain(f"{failure.problem} Which is it?"))
            with st.container(horizontal=True):
                for value, label in failure.answers:
                    answered = choice.with_options(**{failure.option: value})
                    st.button(label, on_click=session.propose, args=(answered,))
                st.button("Cancel", on_click=session.withdraw)
    elif isinstance(failure, MappingNeededError):
        with st.container(border=True):
            st.write(plain(f"{failure.problem} Say which column holds what."))
            map_columns(failure.tables, choice, can_cancel=True)
    elif still_open:
        refuse(str(failure), f"Back to “{still_open}”", session.withdraw)
    else:
        session.withdraw()
        with errors_shown(stop=False):
            raise failure
