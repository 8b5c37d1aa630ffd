"""Score a file: apply a saved or uploaded run to new rows."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from pages.shared import columns, grid, reviewing, state, tab_memory, uploads
from pages.shared.text import message, plain, when
from weakcore.errors import InputError
from weakcore.features.changes import CHANGED
from weakcore.features.profiles.difference import Difference
from weakcore.runs.changes import describe_flagged, difference_table
from weakcore.runs.run import Run
from weakcore.runs.scoring import compare_file, read_for, score_bags, score_table
from weakcore.storage.archive import loads
from weakcore.storage.file_to_score import FileToScore, keep_file, kept_file, remove_file
from weakcore.storage.run_store import RUN_SUFFIX, RunNotes, RunStore
from weakcore.tables.export import export_csv, frame_to_csv
from weakcore.tables.options import ReadOptions
from weakcore.tables.table import Table
from weakcore.wording import count


def saved_runs() -> dict[str, tuple[str, RunStore, RunNotes]]:
    """Every run of this visitor by id, with its name. Those of the open table come first, and the newest first."""
    workspace, current = state.workspace(), state.project(check=False)
    projects = sorted(workspace.projects(), key=lambda project: project is not current)
    stores = [*((project.saved.title, project.runs) for project in projects), ("Uploaded", workspace.uploaded_runs)]
    return {
        notes.id: (f"{place} · {name} · {notes.title} · {when(notes.created)}", store, notes)
        for place, store in stores
        for name, notes in reviewing.numbered(store).items()
    }


def receive_run(name: str, data: bytes) -> None:
    try:
        run = loads(data)
    except InputError as error:
        st.session_state.run_refused = f"{name}: {error}"
        return
    state.workspace().create()
    notes = state.workspace().uploaded_runs.add(data, f"{name}, {run.kind.wording.title}", run.user_threshold)
    state.choose_run(notes.id)


def file_to_score() -> FileToScore | None:
    """This tab's file. After a reload or a dropped connection, the one that the visitor gave last."""
    scratch = tab_memory.scratch()
    if not scratch.get("file"):
        scratch["file"] = kept_file(state.workspace())
    return scratch["file"]


def hold(file: FileToScore) -> None:
    tab_memory.scratch()["file"] = file
    with suppress(OSError):  # scoring needs no disk
        keep_file(state.workspace(), file)


def receive_file(name: str, data: bytes) -> None:
    hold(FileToScore(name, data, ReadOptions()))


def reread(options: ReadOptions) -> None:
    if file := file_to_score():
        hold(file._replace(options=options))


def remove() -> None:
    tab_memory.scratch()["file"] = None
    remove_file(state.workspace())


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


def offer_bag_scores(run: Run, table: Table, asked: object) -> None:
    try:
        bags = tab_memory.memory().remember("bags", asked, lambda: score_bags(run, table))
    except InputError as error:
        st.caption(f"There are no bag scores. {message(error)}")
    else:
        uploads.offer_csv("Download the bag scores", lambda: frame_to_csv(bags, table), table, "bags")


def show_scores(run: Run, notes: RunNotes, file: FileToScore) -> None:
    memory, options = tab_memory.memory(), file.options
    asked = (notes.id, file)
    try:
        with st.spinner("Reading the file"):
            table = memory.remember("table", asked, lambda: read_for(run, file.data, file.name, options))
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
                    (asked, notes),
                    lambda: score_table(run, table, notes.threshold, accept_changes=True),
                )
        except InputError as error:
            st.error(message(error), icon=":material/error:")
            return
        positive = "" if run.kind.target.has_names else f", {scores['prediction'].sum():,} of them predicted positive"
        cut = "" if notes.threshold is None else f" at your threshold of {notes.threshold:.2f}"
        flagged = memory.remember("flagged", (asked, notes), lambda: describe_flagged(run, scores, notes.threshold))
        st.markdown(f"Scored **{count(len(scores), 'row')}**{positive}{cut}. {plain(flagged)}")
        st.caption(f"{uploads.size(table)}. {plain(' '.join(table.notes))}")
        if comparison.drifted:
            title = f"{count(len(comparison.drifted), 'column')} unlike in training"
            with st.card(title, caption="The most influential come first.", height="content"):
                show_differences(run, comparison.drifted)
        with st.container(horizontal=True):
            uploads.offer_csv(
                "Download the scored rows", lambda: export_csv(table, scores), table, "scored", type="primary"
            )
            if run.bag_probability is not None:
                offer_bag_scores(run, table, asked)
        ours = columns.preview(scores).rename(columns=lambda name: f"{name} ")  # never one of the table's trimmed names
        shown = pd.concat([ours, columns.preview(table.frame)], axis=1, join="inner")
        grid.show(shown, "scored", around=20, alt="The first rows with their predictions")


st.title("Score a file", anchor=False)
st.markdown("Apply a finished run to new rows. Columns are matched by name, in any order, and extra ones pass through.")
runs = saved_runs()
left, right = st.columns(2, gap="large")
with left:
    chosen = state.shown_run(list(runs))
    st.selectbox(
        "Run",
        list(runs),
        format_func=lambda run_id: runs[run_id][0],
        placeholder="No run yet: train one, or upload one",
        disabled=not runs,
        **state.bound("score-run", chosen, state.choose_run),
    )
    uploads.uploader(f"Or upload a run file ({RUN_SUFFIX})", "run-file", receive_run)
    if refused := st.session_state.pop("run_refused", None):
        st.error(plain(refused), icon=":material/error:")
with right:
    uploads.uploader(f"File to score: {uploads.FORMATS}", "new-rows", receive_file)
    if file := file_to_score():
        st.button(
            f"Remove {plain(file.name)}", icon=":material/close:", type="tertiary", on_click=state.callback(remove)
        )

if chosen is not None:
    _, store, notes = runs[chosen]
    run = tab_memory.memory().remember("run", notes, lambda: store.open(notes))
    needed = run.model.features.columns
    right.caption(
        f"The run needs {count(len(needed), 'column')}: {plain(', '.join(needed[:12]))}{' …' * (len(needed) > 12)}"
    )
    if file:
        show_scores(run, notes, file)
elif file:
    right.caption(f"{plain(file.name)} is waiting for a run.")
