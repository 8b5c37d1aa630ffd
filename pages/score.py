"""Score a file: apply a saved or uploaded run to new rows."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from pages.shared import columns, reviewing, state, tab_memory, uploads
from pages.shared.text import plain, when
from weakcore.errors import InputError
from weakcore.features.changes import CHANGED
from weakcore.features.profiles.difference import Difference
from weakcore.runs.changes import describe_flagged, difference_table
from weakcore.runs.run import Run
from weakcore.runs.scoring import compare_file, read_for, score_bags, score_table
from weakcore.storage.archive import loads
from weakcore.storage.run_store import RUN_SUFFIX, RunNotes, RunStore
from weakcore.tables.export import export_csv, frame_to_csv
from weakcore.tables.options import ReadOptions
from weakcore.tables.table import Table
from weakcore.wording import count


def saved_runs() -> dict[str, tuple[str, RunStore, RunNotes]]:
    """Every run of this visitor by id, newest first, with the name of where it is kept."""
    workspace = state.workspace()
    stores = [("Uploaded", workspace.uploaded_runs)]
    for project_id in workspace.ids():
        with suppress(InputError):
            project = workspace.open(project_id)
            stores.append((project.saved.name, project.runs))
    found = [(place, store, notes) for place, store in stores for notes in store.all()]
    return {one[2].id: one for one in sorted(found, key=lambda one: -one[2].created)}


def receive_run(name: str, data: bytes) -> None:
    try:
        run = loads(data)
    except InputError as error:
        st.session_state.run_refused = f"{name}: {error}"
        return
    state.workspace().create()
    notes = state.workspace().uploaded_runs.add(data, f"{name}, {run.kind.wording.title}", run.user_threshold)
    st.session_state.score_with = notes.id


def receive_file(name: str, data: bytes) -> None:
    tab_memory.scratch().update(file=(name, data), options=ReadOptions())


def reread(options: ReadOptions) -> None:
    tab_memory.scratch()["options"] = options


def read(run: Run) -> Table:
    name, data = tab_memory.scratch()["file"]
    return read_for(run, data, name, tab_memory.scratch()["options"])


def show_differences(run: Run, differences: list[Difference]) -> None:
    table = difference_table(run, differences)
    rows = [dict(zip(table.columns, row, strict=True)) for row in table.to_numpy()]
    reviewing.show_rows(rows, "Each column in training and in this file")


def accepts_changes(run: Run, changed: list[Difference], asked: object) -> bool:
    """Show what has changed, and whether the user goes on. That holds for this run, file and reading alone."""
    scratch = tab_memory.scratch()
    accepted = scratch.get("accepted") == asked
    if accepted:
        st.warning("You chose to score this file though these columns have changed.", icon=":material/warning:")
    else:
        st.error(f"{CHANGED} Correct the file, and upload it again.", icon=":material/error:")
    show_differences(run, changed)
    if not accepted:
        st.button("Score it anyway", on_click=scratch.update, kwargs={"accepted": asked})
    return accepted


def show_scores(run: Run, notes: RunNotes) -> None:
    memory, options = tab_memory.memory(), tab_memory.scratch()["options"]
    asked = (notes.id, tab_memory.scratch()["file"], options)
    try:
        with st.spinner("Reading the file"):
            table = memory.remember("table", asked, lambda: read(run))
    except InputError as error:
        uploads.explain(error, options, reread)
        return
    st.subheader(plain(table.name), anchor=False)
    results = st.container()
    with st.expander("How it was read"):
        uploads.account(table, options, reread)
    with results:
        try:
            comparison = memory.remember("comparison", asked, lambda: compare_file(run, table))
            if comparison.changed and not accepts_changes(run, comparison.changed, asked):
                return
            with st.spinner("Scoring"):
                scores = memory.remember(
                    "scores",
                    (asked, notes.threshold),
                    lambda: score_table(run, table, notes.threshold, accept_changes=True),
                )
        except InputError as error:
            st.error(plain(error), icon=":material/error:")
            return
        positive = "" if run.kind.target.has_names else f", {scores['prediction'].sum():,} of them predicted positive"
        cut = "" if notes.threshold is None else f" at your threshold of {notes.threshold:.2f}"
        flagged = memory.remember(
            "flagged", (asked, notes.threshold), lambda: describe_flagged(run, scores, notes.threshold)
        )
        st.markdown(f"Scored **{count(len(scores), 'row')}**{positive}{cut}. {plain(flagged)}")
        st.caption(f"{uploads.size(table)}. {plain(' '.join(table.notes))}")
        if comparison.drifted:
            title = f"{count(len(comparison.drifted), 'column')} unlike in training"
            with st.card(title, caption="The most influential come first.", height="content"):
                show_differences(run, comparison.drifted)
        ours = columns.preview(scores).rename(columns=lambda name: f"{name} ")  # never one of the table's trimmed names
        shown = pd.concat([ours, columns.preview(table.frame)], axis=1, join="inner")
        st.dataframe(shown, height=290, placeholder="", alt="The first rows with their predictions")
        with st.container(horizontal=True):
            uploads.offer_csv(
                "Download the scored rows", lambda: export_csv(table, scores), table, "scored", type="primary"
            )
            if run.spec.bag in table.frame:
                bags = memory.remember("bags", asked, lambda: score_bags(run, table))
                uploads.offer_csv("Download the bag scores", lambda: frame_to_csv(bags, table), table, "bags")


st.title("Score a file", anchor=False)
st.markdown("Apply a finished run to new rows. Columns are matched by name, in any order, and extra ones pass through.")
runs = saved_runs()
left, right = st.columns(2, gap="large")
with left:
    chosen = st.session_state.score_with if st.session_state.get("score_with") in runs else next(iter(runs), None)
    st.selectbox(
        "Run",
        list(runs),
        format_func=lambda run_id: (
            f"{runs[run_id][0]} · {runs[run_id][2].title} · {when(runs[run_id][2].created)} · {run_id[:4]}"
        ),
        placeholder="No run yet: train one, or upload one",
        disabled=not runs,
        **state.bound("score-run", chosen, lambda new: st.session_state.update(score_with=new)),
    )
    uploads.uploader(f"Or upload a run file ({RUN_SUFFIX})", "run-file", receive_run)
    if refused := st.session_state.pop("run_refused", None):
        st.error(plain(refused), icon=":material/error:")
with right:
    uploads.uploader(f"File to score: {uploads.FORMATS}", "new-rows", receive_file)

if chosen is not None:
    _, store, notes = runs[chosen]
    run = tab_memory.memory().remember("run", chosen, lambda: store.load(chosen))
    needed = run.model.features.columns
    right.caption(
        f"The run needs {count(len(needed), 'column')}: {plain(', '.join(needed[:12]))}{' …' * (len(needed) > 12)}"
    )
    if "file" in tab_memory.scratch():
        show_scores(run, notes)
elif "file" in tab_memory.scratch():
    right.caption(f"{plain(tab_memory.scratch()['file'][0])} is waiting for a run.")
