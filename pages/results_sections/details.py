"""The parts of the Results page below the verdict."""

from __future__ import annotations

import streamlit as st

from pages.shared import columns, reviewing, state
from pages.shared.chart import chart
from pages.shared.reviewing import View
from pages.shared.text import plain
from weakcore.analysis.trade_off import trade_off, trade_off_curve
from weakcore.charts import tables
from weakcore.charts.decisions import threshold_chart
from weakcore.charts.results import blend_chart, influence_chart
from weakcore.runs.command import EDITS_FILE, repeat_command, write_edits
from weakcore.tables.export import frame_to_csv
from weakcore.wording import count

MOST_LEFT_OUT = 20


def target(view: View, label: str) -> None:
    meaning = tables.MEANINGS.get(view.run.kind.headline, "")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(label, help=f"{meaning} 1 is perfect. Set the score that you need, and the verdict answers to it.")
        st.number_input(
            label,
            0.0001,
            1.0,
            None,
            0.05,
            format="%g",
            placeholder="Such as 0.8",
            label_visibility="collapsed",
            width=170,
            **state.bound("needed", view.target, lambda new: view.save(target=new)),
        )


def findings(view: View) -> None:
    """Only those that bear on the verdict, or change what was learned from. The rest are under Scores."""
    for finding in view.review.assessment.findings:
        if finding.serious or finding.check == "spot check":
            st.warning(plain(finding.text), icon=":material/warning:")
    if given_away := [f for f in view.review.assessment.findings if f.check == "give-away" and not f.serious]:
        more = f" The same goes for {count(len(given_away) - 1, 'more column')}." if len(given_away) > 1 else ""
        more += " You can put it back under Columns." * (view.project is not None)
        st.info(f"{plain(given_away[0].text)}{more}", icon=":material/info:")


def scores(view: View) -> None:
    reviewing.show_rows(tables.score_rows(view), "Estimated scores on new rows")
    truth = " True scores come from your true labels, which never steer training." * bool(view.run.true_scores)
    st.caption(f"Nine times in ten, the score on new rows lies in its interval, if the assumptions hold.{truth}")
    left, right = st.columns(2)
    with left, st.card("What the estimates assume"):
        st.markdown("\n".join(f"- {plain(text)}" for text in view.run.kind.assumptions))
        st.caption(f"Labels: {plain(view.remember('said', None, view.run.fit.labels.summary).text)}.")
    with right, st.card("Checks on the data"):
        found = [f"- {plain(finding.text)}" for finding in view.review.assessment.findings[:MOST_LEFT_OUT]]
        st.markdown("\n".join(found) or ":green[:material/check:] No check found a fault.")
        st.caption("Weakcore looks for give-away columns, repeated rows, and signs that the assumptions fail.")


def leads(view: View) -> None:
    beliefs, kind, table = view.beliefs, view.run.kind, view.table
    listing = view.remember("leads", None, lambda: beliefs.leads(reviewing.SHOWN_ROWS))
    if not len(listing.rows):
        st.markdown("The weak labels leave nothing open, so there is nothing to list.")
        return
    st.markdown(
        kind.leads_text + f" The first {reviewing.SHOWN_ROWS} are shown." * (len(listing.rows) == reviewing.SHOWN_ROWS)
    )
    if view.verdict not in ("feasible", "marginal"):
        st.warning(f"The verdict is “{view.verdict}”, so this list may be no better than chance.")
    reviewing.show_listing(view, listing, kind.leads_text)
    view.download("Download the list", "list.csv", lambda: frame_to_csv(beliefs.frame(beliefs.leads(), table), table))


def threshold(view: View) -> None:
    review, beliefs, cut = view.review, view.beliefs, view.threshold
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("Raise the threshold for fewer mistakes, or lower it to miss less. Your downloads follow it.")
        saved = state.bound("threshold", round(cut, 2), lambda new: view.save(threshold=new))
        st.slider("Flag a row if a probability is above", 0.0, 0.99, step=0.01, **saved)
        found = view.remember("trade-off", (view.notes.answers, cut), lambda: trade_off(review, cut))
        flagged, rows = beliefs.flagged(cut), len(beliefs.highest)
        with st.container(horizontal=True):
            for name, score in (("precision", found.precision), ("recall", found.recall)):
                value, span = (tables.number(score.value), tables.span(score)) if flagged else ("–", None)
                st.metric(name.capitalize(), value, help=tables.MEANINGS[name], delta_description=span)
            st.metric("Rows flagged", f"{flagged:,}", delta_description=f"{flagged / rows:.1%} of {rows:,}")
        if view.notes.threshold is not None:
            st.button("Use the model's own", icon=":material/undo:", on_click=view.save, kwargs={"threshold": None})
        blank = " Rows under the threshold get a blank prediction." * (not view.run.kind.yes_no)
        st.caption(f"Precision and recall are estimates.{blank} The verdict is about the model's own threshold.")
    with right:
        curve = view.remember("trade-offs", view.notes.answers, lambda: trade_off_curve(review, beliefs.highest))
        chart(threshold_chart(curve, cut), "trade-off", "Estimated precision and recall at each threshold")


def influential_columns(view: View) -> None:
    features = view.run.model.features
    left, right = st.columns([3, 2])
    with left, st.card("Most influential", caption=f"Of the {count(len(features.columns), 'column')} learned from"):
        chart(influence_chart(view.run.influence), "influence", "The columns that move the predictions most")
    with right, st.card("Left out"):
        constant = {c.name for c in columns.described(view.project) if c.kind == "constant"} if view.project else set()
        left_out = sorted(features.left_out.items(), key=lambda item: item[0] in constant)
        for k, (name, why) in enumerate(left_out[:MOST_LEFT_OUT]):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{plain(name)}**  \n:gray[{plain(why)}]", width="stretch")
                hint = "Takes you to Train, to train again with this column."
                if view.project and name not in constant and st.button("Put back", key=f"back-{k}", help=hint):
                    state.choose_method(view.run.spec.method)
                    state.update(keep=tuple(dict.fromkeys((*state.need_spec().keep, name))))
                    st.switch_page("pages/train.py")
        if len(left_out) > MOST_LEFT_OUT:
            st.caption(f"The report lists {len(left_out) - MOST_LEFT_OUT:,} more.")
        if view.run.spec.ignore:
            st.caption(f"Left out by you: {plain(', '.join(view.run.spec.ignore[:MOST_LEFT_OUT]))}")
        elif not left_out:
            st.markdown("No column was left out.")


def learners(view: View) -> None:
    members = view.run.fit.tried[:-1]
    if not members:
        st.markdown("The published preset is one method as its authors gave it, so nothing was tried or blended.")
        return
    st.markdown(
        f"Weakcore tried {count(len(members), 'learner')}, and blended those that best explained the weak labels of "
        "held-out rows. The loss says how well each did: lower is better."
    )
    left, right = st.columns(2, gap="large")
    with left:
        reviewing.show_rows(tables.learner_rows(view.run), "How each learner did")
    with right:
        chart(blend_chart(members), "blend", "Each learner's share of the blend")


def repeat(view: View) -> None:
    run = view.run
    beside = f", with {EDITS_FILE} (the rows that you marked) beside it" * bool(run.spec.edits)
    st.markdown(f"Run this in the folder that holds {plain(run.source.name)}{beside}.")
    st.code(repeat_command(run, view.target), language=None, wrap_lines=True)
    cut = "" if view.notes.threshold is None else f" --threshold {view.notes.threshold:g}"
    st.markdown(f"Add `--out run.weakcore` to keep the run. Then `weakcore predict{cut}` scores other files with it.")
    if run.spec.edits:
        st.download_button(f"Download {EDITS_FILE}", lambda: write_edits(run), EDITS_FILE, on_click="ignore")
    st.markdown("**How the file was read**\n" + "\n".join(f"- {plain(note)}" for note in run.source.notes))
