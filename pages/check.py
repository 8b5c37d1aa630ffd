"""Check: give the true labels of a few rows. The same answers improve the model and measure it."""

import streamlit as st

from pages.check_sections import card, outcome, relearning, sheet
from pages.check_sections.desk import Desk
from pages.shared import reviewing, state
from pages.shared.text import plain
from weakcore.checking.advice import BATCH
from weakcore.wording import count

AIMS = {False: "The whole model", True: "The list"}
AIM_HINT = "Rows from all over the table test the verdict. Rows from the list on the Use page test that list."
VIEWS = {False: "One at a time", True: "Table"}


def choice(label: str, name: str, options: dict[bool, str], hint: str | None = None) -> bool:
    """Kept apart from its widget, whose state is lost when another page is opened."""
    chosen = st.session_state.get(name, next(iter(options)))
    saved = state.bound(f"{name} control", chosen, lambda new: st.session_state.update({name: new}))
    st.segmented_control(label, list(options), format_func=options.__getitem__, required=True, help=hint, **saved)
    return chosen


@st.fragment
def questions(desk: Desk, as_table: bool, refusal: str | None) -> None:
    """An answer redraws only this part. After each batch, or a new refusal, the whole page follows."""
    answers = desk.answers.read()
    batch_ended = len(answers) // BATCH != desk.n_answers // BATCH
    none_left = len(answers) != desk.n_answers and not desk.waiting(1, answers)
    if batch_ended or none_left or st.session_state.get("refusal") != refusal:
        st.rerun()
    if as_table:
        sheet.show_table(desk, answers)
    else:
        card.show(desk, answers)


opened = reviewing.open_page("Check")
if opened.project is None:
    reviewing.say_no_table()
    st.stop()

st.markdown("Look at a few rows, and say what they truly are. That shows whether the verdict can be trusted.")
left, right = st.columns([3, 2], gap="large")
with left:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        desk = Desk.open(opened, opened.project, aimed=choice("Aim at", "check the list", AIMS, AIM_HINT))
        as_table = choice("View", "check in a table", VIEWS)
    if refused := st.session_state.pop("answers_refused", None):
        st.error(plain(refused), icon=":material/error:")
    if (table_answers := desk.answers.read()) != opened.run.answers:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"The table has {count(len(table_answers), 'answer')}, and this run rests on "
                f"{len(opened.run.answers):,}. It takes the table's with your next answer.",
                width="stretch",
            )
            st.button("Take them now", on_click=state.callback(desk.save), args=({},))
    questions(desk, as_table, st.session_state.get("refusal"))
    sheet.offer_spreadsheet(desk)
with right, st.card("What the answers show", height="content"):
    outcome.show(desk)
    relearning.show(opened)
