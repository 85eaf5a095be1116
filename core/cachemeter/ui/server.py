"""Starting the Streamlit server, and keeping users' text out of its log."""

import logging
import traceback
from collections.abc import Sequence

import streamlit as st
from streamlit.web import cli

from cachemeter.common.files import APP_DIR


def serve(host: str, port: int, allowed_hosts: Sequence[str]) -> None:
    flags = [f"--server.address={host}", f"--server.port={port}"]
    flags += [f"--server.allowedHosts={name}" for name in allowed_hosts]
    # Streamlit's own welcome looks up the machine's external address when it listens on all.
    flags += ["--logger.hideWelcomeMessage=true"]
    cli.main(["run", str(APP_DIR / "app.py"), *flags], standalone_mode=False)


def allowed_hosts() -> list[str]:
    return list(st.get_option("server.allowedHosts"))


def keep_user_text_out_of_the_log() -> None:
    for name in ("streamlit.error_util", "uvicorn.error"):
        logging.getLogger(name).addFilter(_without_message)


def _without_message(record: logging.LogRecord) -> bool:
    """Keep where a crash happened but not its message, which could quote a prompt."""
    if record.exc_info and (error := record.exc_info[1]):
        frames = "".join(traceback.format_tb(error.__traceback__))
        record.msg, record.args = "Crashed with %s:\n%s", (type(error).__name__, frames)
        record.exc_info = None
    return True
