"""What the answers show, how many more are needed, and when to stop."""

import streamlit as st

from pages.check_sections.desk import Desk
from pages.shared import reviewing, state, tab_memory
from pages.shared.chart import chart
from pages.shared.text import plain
from pages.use_sections import ranked_list
from weakcore.analysis.answers import from_truth
from weakcore.analysis.progress import Progress
from weakcore.charts.progress import progress_chart
from weakcore.charts.tables import answers_text, with_span
from weakcore.checking.advice import BATCH, advise
from weakcore.checking.update import LEAST_ANSWERS
from weakcore.runs.run import Run
from weakcore.wording import count

MOST_UNSURE = 0.1
"""A larger share of "can't tell" could bias the estimates by more than their intervals allow for."""
LISTED_CLASHES = 10
FROM_TRUTH = 50
"""The rows that one click answers from a column of true labels."""


def show(desk: Desk) -> None:
    opened, run = desk.opened, desk.opened.run
    evaluation = run.fit.evaluation
    scores = [f"{plain(run.headline_title)} {with_span(evaluation.score)}"]
    if prior := evaluation.estimates.get("prior"):
        scores.append(f"{prior.value:.1%} positive")
    st.markdown(" · ".join([f"**{reviewing.verdict_badge(run.verdict())}**", *scores]))
    if desk.aimed:
        _list_promise(desk)

    progress = tab_memory.memory().remember("progress", opened.notes.id, Progress)
    figure = progress_chart(progress.up_to(run), run.headline_title, evaluation.needed(run.target))
    chart(figure, "progress", "The score and its interval, against the number of answers")
    advice = advise(evaluation, len(run.true_labels.rows), run.target)
    with st.container(key="advice"):
        (st.info if advice.more else st.success)(plain(advice.text))
    _doubts(run)
    effect = (
        "improve the model and measure it" if run.learns_from_answers else "measure this model, and don't change it"
    )
    n_counted = count(len(run.answers), "answer")
    st.caption(f"Answers {effect}. These figures are as of {n_counted}, and are renewed after every {BATCH}.")
    _actions(desk)


def _list_promise(desk: Desk) -> None:
    ranking = ranked_list.ranking_of(desk.opened)
    promise = ranking.as_list(ranked_list.chosen_size(ranking), None).describe()[:2]
    with st.container(key="hits"):
        st.markdown(f"**The list.** {plain(' '.join(promise))}")


def _doubts(run: Run) -> None:
    update = run.update
    if not update.counts:
        st.caption(f"The estimates start to move at {LEAST_ANSWERS} answers.")
        return
    (st.warning if update.objections else st.markdown)(plain(answers_text(run)))
    n_unsure = sum(answer.names is None for answer in run.answers.values())
    if n_unsure > MOST_UNSURE * len(run.answers):
        st.warning(
            f"You couldn't tell {count(n_unsure, 'row')}. If they are unlike the rest, the estimates are biased."
        )
    if len(clashes := update.truth.clashes):
        listed = ", ".join(str(row + 1) for row in clashes[:LISTED_CLASHES]) + " …" * (len(clashes) > LISTED_CLASHES)
        st.caption(
            f"{count(len(clashes), 'answer')} can't be squared with the weak label. Rows to look at again: {listed}."
        )


def _actions(desk: Desk) -> None:
    run = desk.opened.run

    def answer_from_truth() -> None:
        if found := from_truth(run, desk.table, desk.waiting(FROM_TRUTH, desk.answers.read())):
            desk.save(found)
        else:
            st.session_state.answers_refused = (
                "No rows are left, or some of the next have no true label. "
                "Answering only the others could bias the check."
            )

    def clear() -> None:
        desk.save(dict.fromkeys(desk.answers.read()))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link("pages/use.py", label="See the list", icon=":material/arrow_forward:")
        if run.spec.truth:
            st.button(f"Answer {FROM_TRUTH} from the true labels", on_click=state.callback(answer_from_truth))
        if desk.n_answers:
            with st.popover("Clear the answers", icon=":material/ink_eraser:", type="tertiary"):
                st.caption("They go from the table and from this run. Other runs keep those that they rest on.")
                st.button("Clear them for good", type="primary", on_click=state.callback(clear))
