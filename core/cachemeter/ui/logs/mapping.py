"""Saying which column of a table holds which field, and keeping that for next time."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from cachemeter.common.errors import InputError
from cachemeter.common.files import MIB, decode_text
from cachemeter.logs.formats.table_fields import FIELDS, MAIN_FIELDS, TAG
from cachemeter.logs.loading.options import LoadOptions, parse_mapping
from cachemeter.logs.loading.report import TableLayout
from cachemeter.ui.downloads import download
from cachemeter.ui.logs import session
from cachemeter.ui.logs.session import Choice


def map_columns(tables: Sequence[TableLayout], choice: Choice, *, can_cancel: bool = False) -> None:
    examples = {name: value for table in tables for name, value in table.examples.items()}
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    matched = {field: column for table in tables[::-1] for field, column in table.fields.items()}
    # Another table or another reading of it starts from its own matches.
    key = f"log_map_{hash((*columns, *matched.items()))}"
    st.dataframe(pd.DataFrame([examples], columns=columns), hide_index=True, placeholder="")

    def pick(fields: Sequence[str]) -> dict[str, str | None]:
        with st.container(horizontal=True):
            return {
                field: st.selectbox(
                    FIELDS[field].label,
                    columns,
                    index=columns.index(matched[field]) if field in matched else None,
                    placeholder="None",
                    key=f"{key}_{field}",
                    persist_state="session",
                    width=230,
                )
                for field in fields
            }

    picked = pick(MAIN_FIELDS)
    with st.expander("More fields"):
        picked |= pick([field for field in FIELDS if field not in MAIN_FIELDS])
        tags = st.multiselect(
            "Keep as tags, to group by",
            columns,
            default=[column for field, column in matched.items() if field.startswith(TAG)],
            key=f"{key}_tags",
            persist_state="session",
        )
    kept = {f: c for f, c in choice.options.columns.items() if c in columns or not c}
    chosen = {field: column for field, column in kept.items() if not field.startswith(TAG)}
    chosen |= {f: column or "" for f, column in picked.items() if column != matched.get(f)}
    chosen |= {f"{TAG}{column}": column for column in tags}
    mapped = choice.with_options(columns=chosen)
    with st.container(horizontal=True):
        st.button("Use these columns", type="primary", on_click=session.propose, args=(mapped,))
        if can_cancel:
            st.button("Cancel", on_click=session.withdraw)


def mapping_download(options: LoadOptions) -> None:
    if options != LoadOptions():
        download(
            "Save these choices for next time", options.to_toml, "mapping.toml", "application/toml"
        )


def mapping_in(name: str, data: bytes) -> LoadOptions | None:
    """Any other TOML file goes on to the load, whose report says that it is not a log."""
    if not name.lower().endswith(".toml") or len(data) > MIB:
        return None
    try:
        return parse_mapping(decode_text(data, name), name)
    except InputError:
        return None
