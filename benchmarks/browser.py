"""What a person waits for in the app, timed through Chromium on Linux.

python -m benchmarks.browser [--only PART ...] [--methods METHOD ...] [--rows N] [--visitors N]
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from statistics import median
from threading import Event
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.tables import make_table
from pages.shared.samples import SAMPLES
from pages.shared.visitor import COOKIE
from tests.browser.harness import BROWSER, FLAGS, Server, Visitor
from weakcore.labels import KINDS
from weakcore.runs.train import train
from weakcore.storage.archive import load_run
from weakcore.tables.export import frame_to_csv
from weakcore.tables.reading import read_table

STOPWATCH = """
for (const name of ["pointerdown", "keydown"]) addEventListener(name, () => (window.pressed = performance.now()), true)
new MutationObserver(([{ target }]) => {
    if (target.dataset.testScriptState === "notRunning") window.answered = performance.now()
}).observe(document, { subtree: true, attributeFilter: ["data-test-script-state"] })
"""
FIRST_POINT = "document.querySelector('.st-key-curve .js-plotly-plot')?.data?.[0]?.uid"
PRESS = """name => {
    window.pressed = performance.now()
    Array.from(document.querySelectorAll("main button")).find(button => button.innerText.endsWith(name)).click()
}"""


@contextmanager
def app(polite: bool = False) -> Iterator[tuple[Server, Callable[[], Visitor]]]:
    """A new server. `polite` browsers give way to it, as if they ran on their visitors' own machines."""
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser, server = playwright.chromium.launch(executable_path=BROWSER, args=FLAGS), Server(home)

        def visit() -> Visitor:
            visitor = Visitor(browser, server.url, reduced_motion="reduce")
            visitor.context.add_init_script(STOPWATCH)
            if polite:
                for process in browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]:
                    for thread in Path(f"/proc/{process['id']}/task").glob("*"):
                        with suppress(ProcessLookupError):
                            os.setpriority(os.PRIO_PROCESS, int(thread.name), 19)
            return visitor

        try:
            yield server, visit
        finally:
            server.kill()


def say(what: str, value: float, unit: str = "s") -> None:
    print(f"{what:<52}{value:8.2f} {unit}", flush=True)


def answer(visitor: Visitor) -> float:
    """Seconds from the last press to the end of the script that it started."""
    visitor.page.wait_for_function("answered > pressed")
    return visitor.settle().page.evaluate("(answered - pressed) / 1000")


def until(visitor: Visitor, condition: str) -> float:
    """Seconds from the last press until a JavaScript condition holds."""
    return visitor.page.wait_for_function(
        f"({condition}) && (performance.now() - pressed) / 1000", polling=40, timeout=6e5
    ).json_value()


def shows(text: str) -> str:
    return f"document.querySelector('main').textContent.includes('{text}')"


def press(visitor: Visitor, button: str = "Train") -> Visitor:
    visitor.page.evaluate(PRESS, button)
    return visitor


def upload(visitor: Visitor, folder: Path, rows: int, seed: int = 0, method: str = "pu") -> Path:
    """With names from which the app can tell the method."""
    path, name = folder / f"{rows}-{seed}.csv", {"pll": "candidates", "lcforest": "tags"}.get(method, "label")
    path.write_bytes(frame_to_csv(make_table(method, rows, seed)[0].rename(columns={"label": name})))
    visitor.open("data").upload(path).sees(f"{rows:,} rows").settle()
    return path


def megabytes(server: Server) -> float:
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def samples(_: argparse.Namespace) -> None:
    with app() as (server, visit):
        visitor, start = visit(), time.perf_counter()
        server.start()
        visitor.page.goto(server.url)
        visitor.page.wait_for_function("document.querySelector('main h1')")
        say("Launch to first page", time.perf_counter() - start)
        for name in SAMPLES:
            say(f"Train to verdict, {name}", until(press(visitor.sample(name)), shows("Training finished")))


def large(args: argparse.Namespace) -> None:
    with app() as (server, visit):
        server.start()
        visitor = visit()
        for method, rows in product(args.methods, (args.rows // 10, args.rows)):
            path = upload(visitor, server.home, rows, method=method)
            visitor.go("Train").chart("curve")  # a person sees the page before pressing its button
            say(f"Train to first point, {method}, {rows:,} rows", until(press(visitor), FIRST_POINT))
            say("  cancel", until(press(visitor, "Cancel"), shows("Cancelled")))
            in_app = until(press(visitor.settle()), shows("Training finished"))
            spec = load_run(max(server.home.glob("*/*/runs/*.weakcore"), key=os.path.getmtime)).spec
            assert spec.method == method
            table, start = read_table(path), time.perf_counter()
            train(table, spec)
            say("  to the verdict", in_app)
            say("  against the same run in Python", in_app / (time.perf_counter() - start), "times")
            if rows == args.rows:
                look_around(visitor)
                if method == "pu":
                    mark_rows(visitor)


def look_around(visitor: Visitor) -> None:
    say("  open Results", answer(visitor.go("Results")))
    for tab in visitor.main.get_by_role("tab").all()[1:]:
        tab.click()
        say(f"  open its tab {tab.inner_text()}", answer(visitor))
    for title in ("Check", "Use", "Compare", "Score a file", "Saved work", "Data", "Train", "Labels"):
        say(f"  open {title}", answer(visitor.go(title)))


def mark_rows(visitor: Visitor) -> None:
    say("  find rows by a rule", answer(visitor.choose("Rows where", "measure_0").fill("Value", 0.5)))
    say("  mark the three in ten that it finds", answer(visitor.click("Add the rule")))
    say("  undo", answer(visitor.click("Undo")))
    say("  draw the map for the first time", answer(visitor.click("Lasso on a map", "tab")))


def page_answers(server: Server, secret: str, stop: Event) -> list[float]:
    """Ask for the Labels page once a second, as a browser does, and time the server's whole answer."""
    request, waits = BackMsg(), []
    request.rerun_script.page_name = "labels"
    options: dict[str, Any] = {"additional_headers": {"Cookie": f"{COOKIE}={secret}"}, "subprotocols": ["streamlit"]}
    with connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None, **options) as socket:
        while not stop.wait(1):
            start = time.perf_counter()
            socket.send(request.SerializeToString())
            while not ForwardMsg.FromString(socket.recv(decode=False)).HasField("script_finished"):
                pass
            waits.append(time.perf_counter() - start)
    return waits


def classroom(args: argparse.Namespace) -> None:
    with app(polite=True) as (server, visit), ThreadPoolExecutor() as pool:
        server.start()
        teacher = visit().sample("pu_spam").train()
        [secret] = (cookie["value"] for cookie in teacher.context.cookies() if cookie["name"] == COOKIE)
        teacher.context.close()
        say("Server memory before", megabytes(server), "MB")
        pupils = [visit() for _ in range(args.visitors)]
        files = [upload(pupil, server.home, 2000 + 10 * seed, seed) for seed, pupil in enumerate(pupils)]
        for pupil in pupils:
            pupil.go("Train")
        stop, start = Event(), time.perf_counter()
        waits = pool.submit(page_answers, server, secret, stop)
        try:
            for pupil in list(map(press, pupils)):
                until(pupil, shows("Training finished"))
        finally:
            stop.set()
        say(f"{args.visitors} visitors train at once", time.perf_counter() - start)
        say("  median page answer meanwhile", median(waits.result()))
        say("  slowest page answer", max(waits.result()))
        say("Server memory with everyone there", megabytes(server), "MB")
        runs = [load_run(pupil.go("Saved work").download("Run file")) for pupil in pupils]
        for pupil in pupils:
            pupil.context.close()
        time.sleep(25)
        say("Server memory 25 s after they left", megabytes(server), "MB")
        alone = [train(read_table(path), run.spec) for path, run in zip(files, runs, strict=True)]
        same = sum(np.array_equal(a.probability, b.probability) for a, b in zip(runs, alone, strict=True))
        print(f"{same} of {args.visitors} got exactly the result that their file gives alone in Python.")


def main() -> None:
    parts = {part.__name__: part for part in (samples, large, classroom)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--methods", nargs="+", choices=list(KINDS), default=list(KINDS))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--visitors", type=int, default=20)
    args = parser.parse_args()
    for name in args.only:
        parts[name](args)


if __name__ == "__main__":
    main()
