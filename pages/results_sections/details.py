"""The parts of the Results page below the verdict."""

import streamlit as st

from pages.shared import columns, reviewing, specs, state
from pages.shared.chart import chart
from pages.shared.reviewing import OpenRun
from pages.shared.text import plain
from weakcore.analysis.answers import write_answers
from weakcore.analysis.trade_off import trade_off, trade_off_curve
from weakcore.charts import bias, tables
from weakcore.charts.decisions import threshold_chart
from weakcore.charts.results import blend_chart, influence_chart
from weakcore.charts.timeline import timeline_chart
from weakcore.findings import AnswersDisagree, GiveAway, OverTime
from weakcore.runs.command import ANSWERS_FILE, EDITS_FILE, repeat_command, write_edits
from weakcore.storage.run_store import NO_TARGET
from weakcore.wording import count

MOST_LEFT_OUT = 20


def target(opened: OpenRun, label: str) -> None:
    meaning = tables.MEANINGS.get(opened.run.evaluation.headline, "")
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
            **state.bound("needed", opened.run.target, lambda new: opened.save(target=new or NO_TARGET)),
        )


def findings(opened: OpenRun) -> None:
    """Only those that bear on the verdict, or change what was learned from. The rest are under Scores."""
    for finding in opened.run.evaluation.findings:
        if finding.serious or isinstance(finding, AnswersDisagree):
            st.warning(plain(finding.text), icon=":material/warning:")
    if given_away := [f for f in opened.run.evaluation.findings if isinstance(f, GiveAway) and not f.serious]:
        more = f" The same goes for {count(len(given_away) - 1, 'more column')}." if len(given_away) > 1 else ""
        more += " To learn from it anyway, see Columns." * (opened.project is not None)
        st.info(f"{plain(given_away[0].text)}{more}", icon=":material/info:")


def scores(opened: OpenRun) -> None:
    reviewing.show_rows(tables.score_rows(opened.run), "Estimated scores on new rows")
    truth = " True scores come from your true labels, which never steer training." * bool(opened.run.true_scores)
    st.caption(f"Nine times in ten, the score on new rows lies in its interval, if the assumptions hold.{truth}")
    left, right = st.columns(2)
    with left, st.card("What the estimates assume"):
        st.markdown("\n".join(f"- {plain(text)}" for text in opened.run.kind.assumptions(opened.run.spec.settings)))
        summary = opened.remember("summary", None, lambda: opened.run.kind.summarise(opened.run.fit.labels))
        st.caption(f"Labels: {plain(summary.text)}.")
    with right, st.card("Checks on the data"):
        found = [f"- {plain(finding.text)}" for finding in opened.run.evaluation.findings[:MOST_LEFT_OUT]]
        st.markdown("\n".join(found) or ":green[:material/check:] No check found a fault.")
        st.caption("Weakcore looks for give-away columns, repeated rows, and signs that the assumptions fail.")


def marking_bias(opened: OpenRun) -> None:
    run = opened.run
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(tables.sweep_caveat(run) + bias.bias_text(run))
        st.caption(
            "A hollow dot is a bias that the data speak against. If you know the true share of positives, or of "
            "missing tags, give it on the Train page: it pins the bias down. If you know that the marks were drawn at "
            "random, say so on the Labels page."
        )
    with right:
        chart(bias.bias_chart(run), "bias", bias.ALT)


def threshold(opened: OpenRun) -> None:
    run, beliefs, cut = opened.run, opened.beliefs, opened.run.threshold
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("Raise the threshold for fewer mistakes, or lower it to miss less. Your downloads follow it.")
        saved = state.bound("threshold", round(cut, 2), lambda new: opened.save(threshold=new))
        st.slider("Flag a row if a probability is above", 0.0, 1.0, step=0.01, **saved)
        found = opened.remember("trade-off", (opened.run.answers, cut), lambda: trade_off(run, cut))
        flagged, rows = beliefs.flagged(cut), len(beliefs.highest)
        with st.container(horizontal=True):
            for name, score in (("precision", found.precision), ("recall", found.recall)):
                value, span = (tables.number(score.value), tables.span(score)) if flagged else ("–", None)
                st.metric(name.capitalize(), value, help=tables.MEANINGS[name], delta_description=span)
            st.metric("Rows flagged", f"{flagged:,}", delta_description=f"{flagged / rows:.1%} of {rows:,}")
        if opened.run.user_threshold is not None:
            st.button(
                "Use the model's own",
                icon=":material/undo:",
                on_click=state.callback(opened.save),
                kwargs={"threshold": None},
            )
        st.caption(f"Precision and recall are estimates. {tables.threshold_text(run)}")
    with right:
        curve = opened.remember("trade-offs", opened.run.answers, lambda: trade_off_curve(run))
        chart(threshold_chart(curve, cut), "trade-off", "Estimated precision and recall at each threshold")


def over_time(opened: OpenRun) -> None:
    run = opened.run
    assert run.fit.timeline is not None
    st.markdown(" ".join(plain(finding.text) for finding in run.evaluation.findings if isinstance(finding, OverTime)))
    chart(timeline_chart(run.fit.timeline), "timeline", "Marks in every hundred rows, over time")
    st.caption("To go by another column, or by none, choose it on Labels and train again.")


def influential_columns(opened: OpenRun) -> None:
    features = opened.run.model.features
    left, right = st.columns([3, 2])
    with left, st.card("Most influential", caption=f"Of the {count(len(features.columns), 'column')} learned from"):
        chart(influence_chart(opened.run), "influence", "The columns that move the predictions most")
    with right, st.card("Left out"):
        constant = (
            {c.name for c in columns.described(opened.project) if c.kind == "constant"} if opened.project else set()
        )
        left_out = sorted(opened.run.left_out.items(), key=lambda item: item[0] in constant)
        for k, (name, why) in enumerate(left_out[:MOST_LEFT_OUT]):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{plain(name)}**  \n:gray[{plain(why)}]", width="stretch")
                hint = "Takes you to Train, to train again with this column."
                if opened.project and name not in constant and st.button("Learn from it", key=f"back-{k}", help=hint):
                    specs.choose_method(opened.run.spec.method)
                    specs.update(keep=tuple(dict.fromkeys((*specs.need_spec().keep, name))))
                    st.switch_page("pages/train.py")
        if len(left_out) > MOST_LEFT_OUT:
            st.caption(f"The report lists {len(left_out) - MOST_LEFT_OUT:,} more.")
        if opened.run.spec.ignore:
            st.caption(f"Left out by you: {plain(', '.join(opened.run.spec.ignore[:MOST_LEFT_OUT]))}")
        elif not left_out:
            st.markdown("No column was left out.")


def learners(opened: OpenRun) -> None:
    members = opened.run.fit.learners[:-1]
    if not members:
        st.markdown("“As in the paper” is one method as its authors gave it, so nothing was tried or blended.")
        return
    st.markdown(
        f"Weakcore tried {count(len(members), 'learner')}, and blended those that best explained the weak labels of "
        "held-out rows. The loss says how well each did: lower is better."
    )
    left, right = st.columns(2, gap="large")
    with left:
        reviewing.show_rows(tables.learner_rows(opened.run), "How each learner did")
    with right:
        chart(blend_chart(members), "blend", "Each learner's share of the blend")


def repeat(opened: OpenRun) -> None:
    run = opened.run
    beside = f", with {EDITS_FILE} (the rows that you marked) beside it" * bool(run.spec.edits)
    files = " and ".join(
        [run.source.name, *(join.file for join in run.source.joins), *[ANSWERS_FILE] * bool(run.answers)]
    )
    st.markdown(f"Run this in the folder that holds {plain(files)}{beside}.")
    st.code(repeat_command(run), language=None, wrap_lines=True)
    cut = "" if opened.run.user_threshold is None else f" --threshold {opened.run.user_threshold:g}"
    st.markdown(f"Add `--out run.weakcore` to keep the run. Then `weakcore predict{cut}` scores other files with it.")
    if run.spec.edits:
        st.download_button(f"Download {EDITS_FILE}", lambda: write_edits(run), EDITS_FILE, on_click="ignore")
    if run.answers:
        st.download_button(f"Download {ANSWERS_FILE}", lambda: write_answers(run), ANSWERS_FILE, on_click="ignore")
    st.markdown("**How the file was read**\n" + "\n".join(f"- {plain(note)}" for note in run.source.notes))
