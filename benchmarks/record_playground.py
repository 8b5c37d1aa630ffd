"""Records the README's animation from the real app: `python -m benchmarks.record_playground`."""

import io
from pathlib import Path

from PIL import Image

from tests.browser.player import own_playground
from weakcore.teaching.lessons import LESSONS

TARGET = Path(__file__).parents[1] / "docs" / "images" / "playground.gif"
VIEW = {"x": 245, "y": 48, "width": 1010, "height": 656}
SHOTS = {  # the steps to show, and for how many milliseconds each
    "pll": ((1, 3, 6, 9, 13, 18, 24, 31, 40), 260),
    "pu": ((1, 3, 6, 10, 16, 26, 40, 60), 260),
    "mil": ((1, 5, 10, 16, 24, 34, 46, 60), 260),
    "lcforest": ((1, 2, 3, 4, 6), 520),
}


def record() -> None:
    frames, durations = [], []
    with own_playground() as player:
        for method, (steps, pace) in SHOTS.items():
            player.visitor.main.get_by_role("radio", name=LESSONS[method].name).click()
            player.shows(f"method={method}").trained().visitor.settle()
            shots = []
            for step in steps:
                player.seek(step).slider.blur()
                shots.append(Image.open(io.BytesIO(player.visitor.page.screenshot(clip=VIEW))).convert("RGB"))
            # With one palette for a scene, the file holds only the pixels that change.
            palette = shots[-1].quantize(200)
            frames += [shot.quantize(palette=palette, dither=Image.Dither.NONE) for shot in shots]
            durations += [pace] * (len(steps) - 1) + [1500]
    TARGET.parent.mkdir(exist_ok=True)
    frames[0].save(TARGET, save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=True)
    print(f"{TARGET}: {TARGET.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    record()
