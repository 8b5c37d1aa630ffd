"""Next steps: check the verdict against a few true labels, and see what would change it."""

from functools import partial

import streamlit as st

from pages.next_steps_sections import spot_check, sweeping
from pages.shared import reviewing
from pages.shared.text import plain
from weakcore.charts.tables import number, span


def label_next(opened: reviewing.OpenRun) -> None:
    beliefs = opened.beliefs
    listing = opened.remember("doubts", None, lambda: beliefs.worth_labelling(reviewing.SHOWN_ROWS))
    if not len(listing.rows):
        st.markdown("The model is in no doubt about any row.")
        return
    st.markdown(
        "The model is least sure of these rows, so their labels have the most to teach it. Add what you find to "
        "your labels, and train again."
    )
    reviewing.show_listing(opened, listing, "The rows most worth labelling next")
    st.caption(
        "These rows are not a random sample. They can't stand in for a spot check, and labels added from them bend "
        "the assumptions a little, so do a spot check of the new run."
    )
    opened.download("Download the list", "label-next.csv", lambda: opened.listing_csv(listing))


opened = reviewing.open_page("Next steps")
run = opened.run
score = run.evaluation.score
st.markdown(
    f"**{reviewing.verdict_badge(opened.run.verdict())}** · {plain(run.headline_title)} is estimated at "
    f"{number(score.value)} ({span(score)})."
)
tabs = {"Spot check": spot_check.show, "What would help": sweeping.show_learning_curves}
tabs |= {f"Vary {setting.name}": partial(sweeping.show_sweep, name) for name, setting in run.kind.sweepable.items()}
reviewing.show_tabs(opened, f"steps-{run.spec.method}", tabs | {"Label next": label_next})
