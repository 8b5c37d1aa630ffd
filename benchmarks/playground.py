"""How long the playground keeps people waiting: `python -m benchmarks.playground`. Needs Chromium."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from statistics import median

from tests.browser.player import Player, own_playground
from weakcore.teaching.animation import Animation
from weakcore.teaching.scene import PRESETS, Scene
from weakcore.teaching.toys import TOYS

MOVES = 3
PUPILS = 20
STOPWATCH = """player => {
    window.timed = new Promise(resolve => addEventListener("keydown", ({ timeStamp }) => {
        const old = player.dataset.scene
        let first, trained, drawn = 0
        const watcher = new MutationObserver(() => {
            if (player.dataset.scene === old || player.dataset.step === "0") return
            const now = (performance.now() - timeStamp) / 1000
            first ??= now
            if (player.dataset.done !== "true") return
            trained ??= now
            drawn++
            if (now < trained + 0.5 && player.querySelector(".play").ariaLabel === "Pause") return
            watcher.disconnect()
            resolve([first, trained, drawn > 1 ? (drawn - 1) / (now - trained) : null])
        })
        watcher.observe(player, { attributes: true })
    }, { once: true, capture: true }))
}"""


def move(player: Player) -> list[float]:
    """Seconds from a key press to the new scene's three surfaces and to its last step, and then the frame rate."""
    player.root.evaluate(STOPWATCH)
    return player.nudge("Noise").visitor.page.evaluate("window.timed")


def one_visitor() -> None:
    print("| Method | Preset | First picture, s | Slowest, s | All steps, s | Frames a second |")
    print("| --- | --- | --- | --- | --- | --- |")
    with own_playground() as player:
        for method in TOYS:
            for preset in PRESETS:
                player.visitor.open(f"playground?method={method}&preset={preset}")
                first, trained, rates = zip(*(move(player.trained()) for _ in range(MOVES)), strict=True)
                cells = [f"{value:.2f}" for value in (median(first), max(first), median(trained))]
                print("|", " | ".join([method, preset, *cells, f"{max(rate or 0 for rate in rates):.0f}"]), "|")


def whole_class() -> None:
    """The engine's share alone, when everyone asks for a different scene at the same moment."""
    start = time.monotonic()
    links = [f"method={method}&seed={seed + 1}" for seed, method in zip(range(PUPILS), cycle(TOYS))]
    animations = [Animation(Scene.of(link).experiment()) for link in links]
    first: dict[str, float] = {}
    with ThreadPoolExecutor(PUPILS) as pool:
        recordings = [pool.submit(animation.record) for animation in animations]
        while not all(recording.done() for recording in recordings):
            first = {one.id: time.monotonic() - start for one in animations if one.snapshots} | first
            time.sleep(0.02)
    print(
        f"\n{PUPILS} different scenes at once: first step after {median(first.values()):.1f} s, "
        f"at most {max(first.values()):.1f} s; all steps after {time.monotonic() - start:.0f} s."
    )


if __name__ == "__main__":
    one_visitor()
    whole_class()
