"""The question that a suspected leak puts to the user, with a button for each answer."""

from typing import Any

import streamlit as st

from pages.shared import specs
from pages.shared.reviewing import OpenRun
from pages.shared.text import plain


def answers(opened: OpenRun) -> None:
    """Goes under the findings, which ask. Each answer changes the settings, and takes the user to Train."""
    run = opened.run
    in_doubt = [one for one in run.evaluation.findings if one.serious and one.lasting]
    if not in_doubt or opened.project is None:
        return
    with st.container(horizontal=True):
        for k, name in enumerate(dict.fromkeys(name for one in in_doubt for name in one.columns)):
            if st.button(f"Leave out '{plain(name)}'", key=f"leave-out-{k}"):
                specs.choose_method(run.spec.method)
                spec = specs.need_spec()
                keep = tuple(other for other in spec.keep if other != name)
                _train_again(ignore=tuple(dict.fromkeys((*spec.ignore, name))), keep=keep)
        if (complete := run.kind.settings_if_complete(run.fit.labels)) and st.button("No mark is missing"):
            specs.choose_method(run.spec.method)
            _train_again(**complete)
        if "marking" in run.kind.options and st.button("A rule made the marks"):
            specs.choose_method(run.spec.method)
            _train_again(marking="rule")


def _train_again(**changes: Any) -> None:
    specs.update(**changes)
    st.switch_page("pages/train.py")
