"""A second file: see how its keys match, say what it holds, and join it to the table."""

from dataclasses import dataclass, field

import streamlit as st
from msgspec.structs import replace

from pages.shared import grid, jobs, specs, state, tab_memory, uploads
from pages.shared.text import message, plain
from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.storage.memory import Memory
from weakcore.storage.project import Project, Target
from weakcore.storage.second_files import add_second_file, remove_last_file
from weakcore.tables.options import ReadOptions
from weakcore.wording import count
lazy from weakcore.marking.second_file import Use, suggest_use
lazy from weakcore.tables.join.match import Match, match_file
lazy from weakcore.tables.join.second_file import read_second_cells, type_second_file
lazy from weakcore.tables.join.suggest import suggest_key
lazy from weakcore.tables.reading import Cells
lazy from weakcore.tables.table import Table

SHOWN_KEYS = 1000
TRUE_LABELS = {"known": "True labels, to learn from", "truth": "True labels, only to compare with"}
"""By the field of the spec that names them."""
KEY_COLUMNS = {
    "key": "Key in the file",
    "matched": "Matched",
    "written_differently": "Written differently",
    "key_in_table": "Key in the table",
    "rows_in_file": "Rows in the file",
    "rows_in_table": "Rows in the table",
}


@dataclass(eq=False)
class Pending:
    """An uploaded file that has not been joined yet. It belongs to this tab, and to the table as it was then."""

    name: str
    data: bytes
    target: Target
    options: ReadOptions = field(default_factory=ReadOptions)
    memory: Memory = field(default_factory=Memory)


def pending(project: Project) -> Pending | None:
    waiting = tab_memory.scratch().get("second file")
    return waiting if waiting and waiting.target == project.target._replace(method=None) else None


def _drop_pending() -> None:
    tab_memory.scratch().pop("second file", None)


def offer(project: Project) -> None:
    """The files that have been joined, and a place to upload another."""

    def receive(name: str, data: bytes) -> None:
        tab_memory.scratch()["second file"] = Pending(name, data, project.target._replace(method=None))

    for joined in project.table.joins:
        with st.container(horizontal=True, vertical_alignment="center"):
            title = f"**{plain(joined.join.file)}**, joined by {plain(joined.join.key)}."
            st.markdown(f"{title} {plain(' '.join(joined.describe()))}", width="stretch")
            if joined is project.table.joins[-1]:
                st.button("Take it away", icon=":material/undo:", on_click=state.callback(_remove))
    st.markdown(
        "Are the labels in another file, such as a list of known fraud, the results of each batch, or tags? "
        "You will see how its ids match before anything changes."
    )
    uploads.uploader("Upload known positives, bag labels, tags or true labels", "second-file", receive)


def _remove() -> None:
    with state.changing() as project:
        changed = remove_last_file(state.workspace(), project, jobs.is_training(project.id))
    state.open_project(changed)


def preview(project: Project, waiting: Pending) -> None:
    def reread(options: ReadOptions) -> None:
        waiting.options = options

    def read() -> tuple[Cells, Table]:
        cells = read_second_cells(project.table, waiting.data, waiting.options)
        return cells, type_second_file(project.table, waiting.name, cells)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Join {plain(waiting.name)}**  \n:gray[Nothing changes until you join it.]", width="stretch")
        st.button("Cancel", on_click=_drop_pending)
    try:
        cells, file = waiting.memory.remember("file", waiting.options, read)
    except InputError as error:
        uploads.explain(error, waiting.options, reread)
        return
    left, right = st.columns(2, gap="large")
    with left:
        match = _choose_match(project.table, file, waiting)
    if match is not None:
        with right, st.card("How the keys match", height="content"):
            _show_match(match)
        with left:
            _confirm(match, cells, waiting)
    with st.expander(f"How {plain(waiting.name)} was read: {uploads.size(file)}"):
        uploads.account(file, waiting.options, reread)


def _choose_match(table: Table, file: Table, waiting: Pending) -> Match | None:
    def suggested() -> tuple[int | None, int | None]:
        try:
            key, file_key = suggest_key(table, file)
        except InputError:
            return None, None
        return list(table.frame.columns).index(key), list(file.frame.columns).index(file_key)

    ours, theirs = waiting.memory.remember("suggested", file, suggested)
    first, second = st.columns(2)
    key = first.selectbox("Key in the table", table.frame.columns, ours)
    file_key = second.selectbox("Key in the second file", file.frame.columns, theirs)
    if key is None or file_key is None:
        st.info("It is unclear which columns have the same ids. Choose the key of each file.", icon=":material/key:")
        return None

    def matched(exact: bool) -> Match:
        depends_on = (file, key, file_key)
        return waiting.memory.remember(
            f"exact: {exact}", depends_on, lambda: match_file(table, file, key, file_key, exact)
        )

    match = matched(exact=False)
    if match.keys["written_differently"].any():
        match = matched(exact=not st.checkbox("Match keys that differ in case, padding or leading zeros", True))
    if not len(match.missing_rows):
        return match
    try:
        appending = waiting.memory.remember("appending", match, match.appending)
    except InputError:
        st.caption("Rows that are not in the table could be appended if the file had the table's columns.")
        return match
    hint = "They become rows of the table, so the model has more positives to learn from."
    wanted = st.checkbox(f"Append the {count(len(match.missing_rows), 'row')} that the table lacks", help=hint)
    return appending if wanted else match


def _show_match(match: Match) -> None:
    first, *remarks = match.describe()
    st.markdown(f"**{plain(first)}**\n" + "".join(f"\n- {plain(remark)}" for remark in remarks))
    keys = match.keys
    odd = keys[~keys["matched"] | keys["written_differently"] | (keys["rows_in_file"] > 1)]
    if len(odd):
        alt = "The keys that did not match, repeat or are written differently"
        shown = odd.head(SHOWN_KEYS)
        grid.show(shown, "keys", around=45, hide_index=True, column_config=KEY_COLUMNS, alt=alt)


def _confirm(match: Match, cells: Cells, waiting: Pending) -> None:
    try:
        joined = match.joined.joins[-1]
    except InputError as error:
        st.warning(message(error), icon=":material/key:")
        return
    for name, why in joined.giveaways.items():
        st.warning(plain(f"'{name}' will not be learned from. {why}"), icon=":material/warning:")
    suggested = waiting.memory.remember("use", match, lambda: suggest_use(match.joined))
    roles = {method: kind.wording.title for method, kind in KINDS.items()} | TRUE_LABELS
    first, second = st.columns(2)
    role = first.selectbox("What the file holds", list(roles), list(roles).index(suggested.role), roles.__getitem__)
    hint = f"{plain(joined.columns[0])} says yes on every row that is in the file."
    columns = second.multiselect("In the columns", joined.columns, suggested.columns, help=hint)
    if st.button("Join the file", type="primary", icon=":material/join_left:", disabled=not columns):
        with state.changing() as project:
            changed = add_second_file(state.workspace(), project, match.join, cells, jobs.is_training(project.id))
        state.open_project(changed)
        _drop_pending()
        _use(Use(role, tuple(columns)), match.join.key)
        st.switch_page("pages/labels.py")


def _use(use: Use, key: str) -> None:
    """A column that stops being a label is left out, as learning from it would flatter every score."""
    if use.role not in KINDS:
        before = specs.need_spec()
        former = getattr(before, use.role)
        specs.update(**{use.role: use.columns}, ignore=tuple(dict.fromkeys((*before.ignore, *former))))
        return
    specs.choose_method(use.role)
    before = specs.need_spec()
    ignore = tuple(name for name in dict.fromkeys((*before.ignore, *before.label)) if name not in use.columns)
    truth = tuple(name for name in before.truth if name not in use.columns)
    spec = replace(before, label=use.columns, positive=(), truth=truth, ignore=ignore, weaken=None)
    if KINDS[use.role].takes("bag"):
        spec = replace(spec, bag=key, group=None if spec.group == key else spec.group)
    with state.changing() as project:
        project.set_spec(spec)
