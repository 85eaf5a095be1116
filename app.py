"""Cachemeter's pages and HTTP routes. Start it with `cachemeter` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from cachemeter.api.guards import HostGuard
from cachemeter.api.routes import routes
from cachemeter.common.files import APP_DIR, DATA_DIR
from cachemeter.ui.display import label_answers
from cachemeter.ui.layout import apply_style
from cachemeter.ui.server import allowed_hosts, keep_user_text_out_of_the_log

PAGES = APP_DIR / "pages"


def main() -> None:
    # A Material icon here would make the browser fetch it from Google.
    st.set_page_config(page_icon=DATA_DIR / "icon.svg", layout="wide")
    st.logo(DATA_DIR / "logo.svg", size="large")
    apply_style()
    pages = [
        st.Page(PAGES / "prompt.py", title="Prompt", icon=":material/rule:", default=True),
        st.Page(PAGES / "estimate.py", title="Estimate", icon=":material/calculate:"),
        st.Page(PAGES / "logs.py", title="Logs", icon=":material/receipt_long:"),
        st.Page(PAGES / "replay.py", title="Replay", icon=":material/replay:"),
        st.Page(PAGES / "prices.py", title="Prices", icon=":material/sell:"),
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Cachemeter")
    label_answers(None)
    page.run()


keep_user_text_out_of_the_log()
app = st.App(
    main,
    routes=routes(),
    middleware=[Middleware(HostGuard, allowed_hosts=allowed_hosts)],
)
