"""The Weakcore app: `streamlit run app.py`."""

import streamlit as st

from pages.shared import faults, path, server, shell
from weakcore.teaching.lessons import LESSONS


def main() -> None:
    pages = {
        "": [st.Page("pages/start.py", title="Start", icon=":material/home:")],
        "Your table": [
            st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:")
            for name, (title, icon) in path.STEPS.items()
        ],
        "More": [
            st.Page("pages/next_steps.py", title="What would help", visibility="hidden"),
            st.Page("pages/compare.py", title="Compare", icon=":material/compare_arrows:"),
            st.Page("pages/score.py", title="Score a file", icon=":material/upload_file:"),
            st.Page("pages/saved.py", title="Saved work", icon=":material/folder_open:"),
        ],
        "Learn": [
            st.Page("pages/playground.py", title="Playground", icon=":material/bubble_chart:"),
            st.Page("pages/lessons.py", title="Lessons", icon=":material/school:"),
            *(
                st.Page(f"pages/lesson_{method}.py", title=lesson.name, visibility="hidden")
                for method, lesson in LESSONS.items()
            ),
            st.Page("pages/digits.py", title="Digits", visibility="hidden"),
        ],
    }
    shell.run(pages)


app = st.App(main, routes=server.ROUTES, lifespan=server.lifespan, on_script_error=faults.show)

if __name__ == "__main__":  # as Streamlit's AppTest runs it
    main()
