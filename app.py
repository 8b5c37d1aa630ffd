"""The Weakcore app: `streamlit run app.py`."""

import streamlit as st

from pages.shared import faults, server, shell


def main() -> None:
    pages = {
        "": [st.Page("pages/start.py", title="Start", icon=":material/home:")],
        "Your table": [
            st.Page("pages/data.py", title="Data", icon=":material/table:"),
            st.Page("pages/labels.py", title="Labels", icon=":material/label:"),
            st.Page("pages/train.py", title="Train", icon=":material/show_chart:"),
            st.Page("pages/results.py", title="Results", icon=":material/fact_check:"),
            st.Page("pages/use.py", title="Use", icon=":material/format_list_numbered:"),
            st.Page("pages/next_steps.py", title="Next steps", icon=":material/signpost:"),
            st.Page("pages/compare.py", title="Compare", icon=":material/compare_arrows:"),
        ],
        "Later": [
            st.Page("pages/score.py", title="Score a file", icon=":material/rule:"),
            st.Page("pages/saved.py", title="Saved work", icon=":material/folder_open:"),
        ],
        "Learn": [
            st.Page("pages/playground.py", title="Playground", icon=":material/bubble_chart:"),
            st.Page("pages/lesson_pu.py", title="Some positives", icon=":material/mark_email_unread:"),
            st.Page("pages/lesson_pll.py", title="Candidate sets", icon=":material/checklist:"),
            st.Page("pages/lesson_mil.py", title="Bags of rows", icon=":material/inventory_2:"),
            st.Page("pages/lesson_lcforest.py", title="Incomplete tags", icon=":material/style:"),
            st.Page("pages/lesson_noisy.py", title="Votes", icon=":material/how_to_vote:"),
            st.Page("pages/digits.py", title="Digits", icon=":material/pin:"),
        ],
    }
    shell.run(pages)


app = st.App(main, routes=server.ROUTES, lifespan=server.lifespan, on_script_error=faults.show)

if __name__ == "__main__":  # as Streamlit's AppTest runs it
    main()
