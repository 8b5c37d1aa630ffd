import gc
import weakref

from streamlit.testing.v1 import AppTest

from pages.shared.tidy import drop_callbacks


def page(seen):
    import numpy as np
    import streamlit as st
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    table = np.zeros(3)
    st.button("Use it", on_click=table.sum)
    st.fragment(lambda: table.sum())()
    seen += [table, get_script_run_ctx()]


def test_a_closed_session_lets_go_of_what_its_callbacks_held():
    app = AppTest.from_function(page, args=(seen := [],)).run()
    context, table = seen.pop(), weakref.ref(seen.pop())
    gc.collect()
    assert not app.exception and table() is not None
    drop_callbacks(context)
    gc.collect()
    assert table() is None
