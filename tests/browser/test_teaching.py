import re

import pytest
from playwright.sync_api import expect

from tests.browser.harness import SlowLine
from tests.browser.player import Player, overflows, smallest_text
from weakcore.teaching.lessons import LESSONS


@pytest.fixture
def player(visitor):
    errors = []
    visitor.page.on("pageerror", lambda error: errors.append(error))
    yield Player(visitor)
    assert not errors


def test_each_method_plays_pauses_and_beats_the_naive_model(visitor, player):
    visitor.open("playground")
    for method, lesson in LESSONS.items():
        if method != "pu":
            visitor.main.get_by_role("radio", name=lesson.name).click()
        player.shows(f"method={method}")
        expect(player.root).not_to_have_attribute("data-step", "1")
        first = player.trained().seek(1).picture()
        expect(player.root.get_by_role("button", name="Play")).to_be_visible()
        naive, weak, full = player.seek(player.slider.get_attribute("max")).scores()
        assert naive + 0.1 < weak <= full and player.picture() != first
    player.root.get_by_role("button", name="Play").click()
    expect(player.root).not_to_have_attribute("data-step", "6")
    player.root.get_by_role("button", name="Pause").click()
    expect(visitor.page).to_have_url(re.compile("#step="))


def test_a_copied_link_gives_the_same_scene(visitor, player, new_visitor):
    visitor.open("playground?method=mil&shape=blobs")
    player.shows("size=6").nudge("Rows in a bag").shows("size=7").trained()
    player.root.locator(".weak .map").click(position={"x": 180, "y": 60})
    player.root.get_by_role("combobox").select_option("Row F1")
    player.seek(25).root.locator(".key").hover()
    assert "shape=blobs&noise=0.2&size=7&share=0.16&preset=published&seed=1#step=25&row=" in visitor.page.url

    other = Player(new_visitor().open(visitor.page.url.removeprefix(f"{visitor.url}/"))).trained()
    expect(other.root).to_have_attribute("data-step", "25")
    expect(other.visitor.main.get_by_role("slider", name="Rows in a bag")).to_have_value("7")
    assert other.scores() == player.scores() and other.picture() == player.picture()
    other.visitor.page.evaluate("location.hash = 'step=20&score=recall'")
    expect(other.root).to_have_attribute("data-step", "20")
    expect(other.root.get_by_role("combobox")).to_have_value("recall")


def test_a_click_is_not_undone_while_the_browser_still_knows_the_last_scene(visitor, player):
    line = SlowLine(visitor.page)
    visitor.open("playground?method=mil")
    player.shows("method=mil").trained().seek(60)
    with line.holding_the_end_of_the_run():
        visitor.main.get_by_role("radio", name="Candidate sets").click()
        player.shows("method=pll").trained()
        assert line.requests == 1, "The player itself must send Streamlit nothing"
    expect(visitor.settle().page).to_have_url(re.compile("method=pll"))
    player.shows("method=pll")


def test_a_malformed_link_falls_back_with_a_notice_and_an_impossible_scene_says_why(visitor, player):
    visitor.open("playground?method=svm&noise=loud&prior=9&*b*=1#step=x&row=99999&score=constructor")
    visitor.sees("Part of this link was not understood (method, noise, prior, *b*)")
    player.shows("method=pu&shape=moons&noise=0.2&labelled=0.25&prior=0.4")
    player.nudge("Positives marked", "End").shows("labelled=0.95").nudge("Prior", "Home")
    visitor.sees("are already marked positive")
    expect(visitor.main.get_by_text("not understood")).to_have_count(0)
    player.try_this("Give too low a prior").shows("labelled=0.25&prior=0.2").trained().seek(3)
    expect(player.root.get_by_role("combobox")).to_have_value("recall")
    player.try_this("Give too high a prior").shows("labelled=0.25&prior=0.7")
    expect(visitor.main.get_by_role("slider", name="Prior")).to_have_value("0.7")
    expect(player.root.get_by_role("combobox")).to_have_value("accuracy")
    expect(player.root).to_have_attribute("data-step", "60")


def test_a_tip_and_a_pause_outlast_quick_moves_of_a_control(visitor, player):
    tip = LESSONS["mil"].tips["rare-small"]
    visitor.open("playground?method=mil")
    player.try_this(tip.title).shows("size=4").trained()
    expect(player.root.locator(".score-name")).to_have_text(["Row F1"] * 3)
    player.root.get_by_role("combobox").select_option("recall")
    player.seek(7).root.evaluate("root => root.player.close()")  # as Streamlit does when it mounts the player anew
    player.nudge("Rows in a bag").nudge("Rows in a bag").nudge("Rows in a bag").shows("size=7").trained()
    expect(player.root).to_have_attribute("data-step", "7")
    expect(player.root.get_by_role("combobox")).to_have_value("recall")
    expect(visitor.page).to_have_url(re.compile("#step=7&row=.*&score=recall"))
    visitor.sees(tip.notice).sees("changed Rows in a bag from 4 to 7").click("Back to the tip")
    expect(player.shows("size=4").root.get_by_role("combobox")).to_have_value(tip.metric)


def test_the_playground_fits_a_projector_a_large_screen_and_a_phone(visitor, player):
    visitor.open("playground?method=pu&labelled=0.95&bias=0.9#step=1").sees("only 10% of the positives can be marked")
    maps, key = player.shows("bias=0.9").root.locator(".map"), player.root.locator(".key")
    for width, height, least_text in ((1024, 768, 12), (1920, 1080, 16)):
        visitor.page.set_viewport_size({"width": width, "height": height})
        for part in (*maps.all(), key):
            expect(part).to_be_in_viewport(ratio=0.99)
        assert len({round(one.bounding_box()["y"]) for one in maps.all()}) == 1
        assert smallest_text(player.root.locator("small, span, p, b, select, .plot")) >= least_text

    visitor.page.set_viewport_size({"width": 390, "height": 844})
    expect(visitor.main.get_by_role("radio", name="Incomplete tags")).to_be_in_viewport(ratio=0.9)
    weak = player.root.locator(".weak .map")
    weak.evaluate("map => map.scrollIntoView({block: 'start'})")
    controls = visitor.main.locator(".st-key-scene-controls")
    expect(controls.get_by_text("Never marked")).to_be_in_viewport()
    assert weak.bounding_box()["y"] + weak.bounding_box()["height"] < controls.bounding_box()["y"]
    assert not overflows(player.root.locator(".status, .key, figcaption, figure"))


def test_a_lesson_keeps_to_the_row_of_its_text_and_can_be_read_on_a_phone(visitor, player):
    visitor.open("lesson_lcforest")
    player.shows("method=lcforest").trained().seek(1)
    weak, back = player.root.locator(".weak .map"), player.root.get_by_role("button", name="Back to the row")
    described = player.picture()
    weak.hover(position={"x": 20, "y": 20})
    assert player.seek(2).seek(1).picture() == described
    weak.click(position={"x": 20, "y": 20})
    expect(back).to_be_visible()
    assert player.picture() != described
    back.click()
    expect(back).to_be_hidden()
    assert player.picture() == described
    expect(player.root).to_contain_text("Votes for tag B")

    visitor.page.set_viewport_size({"width": 390, "height": 844})
    visitor.main.get_by_text("The equations").click()
    expect(visitor.main.locator(".katex-display").first).to_be_visible()
    assert smallest_text(visitor.main.locator("svg text")) >= 11
    assert not overflows(visitor.main.locator(".katex-display"))


def test_the_lessons_play_and_lead_to_the_playground_and_the_digits(visitor, player):
    visitor.open().main.locator(".st-key-start-pu").get_by_role("link", name="Lesson").click()
    expect(player.trained().root).to_contain_text("Risk: below zero from round")
    visitor.main.get_by_role("radio", name="Non-negative risk").click()
    expect(player.root).to_contain_text("Last scene")
    for method, chart in (("pll", "row's candidates"), ("mil", "this positive bag")):
        visitor.open(f"lesson_{method}")
        player.shows(f"method={method}").trained().slider.press("End")
        expect(player.root).to_contain_text(chart)
    tip = LESSONS["mil"].tips["rare"]
    visitor.main.get_by_role("link", name=tip.title).click()
    player.shows("size=20&share=0.04").visitor.sees(tip.notice)
    expect(player.root.get_by_role("combobox")).to_have_value(tip.metric)

    visitor.page.go_back()
    visitor.main.get_by_role("link", name="handwritten digits").click()
    expect(player.root.locator(".digit")).to_have_count(36)
    expect(player.shows("mil").root).to_contain_text("9 in bag")


def test_the_start_page_leads_to_a_sample(visitor):
    visitor.open().main.locator(".st-key-start-mil").get_by_role("button", name="Failed lots").click()
    expect(visitor.page).to_have_title(re.compile("^Train"))
    expect(visitor.page.get_by_test_id("stSidebar")).to_contain_text("mil_lots.csv")
