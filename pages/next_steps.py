"""What would help: sweeps and learning curves, reached from Results."""

from functools import partial

import streamlit as st

from pages.next_steps_sections import sweeping
from pages.shared import reviewing
from pages.shared.text import plain
from weakcore.charts.tables import with_span

opened = reviewing.open_page("What would help")
run = opened.run
score = run.evaluation.score
st.markdown(
    f"**{reviewing.verdict_badge(opened.run.verdict())}** · {plain(run.headline_title)} is estimated at "
    f"{with_span(score)}."
)
links = st.container(horizontal=True)
links.page_link("pages/results.py", label="Back to Results", icon=":material/arrow_back:")
links.page_link("pages/check.py", label="Check it against a few true labels", icon=":material/arrow_forward:")
tabs = {"More rows or labels": sweeping.show_learning_curves}
tabs |= {f"Vary {setting.name}": partial(sweeping.show_sweep, name) for name, setting in run.kind.sweepable.items()}
reviewing.show_tabs(opened, f"steps-{run.spec.method}", tabs)
