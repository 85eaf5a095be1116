"""The hit rate and bill that a log would get under another cache."""

from cachemeter.ui.layout import open_tab, workbench
from cachemeter.ui.replay import inputs, session, views

headline, choices, detail = workbench()
with choices:
    inputs.choose_log()
    typed = inputs.typed_options()

with headline, inputs.errors_labelled():
    inputs.stop_if_refused()
    replay = session.current_replay(inputs.options(typed))
    views.headline(replay)

shown = views.views_of(replay)
with detail:
    name, tab = open_tab(shown, "replay_tab")
with tab, inputs.errors_labelled():
    shown[name](replay)
