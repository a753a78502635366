"""The pages in a real browser, served by a real trap and a real hub."""

from contextlib import closing

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

from scripts.browser import DESKTOP, PHONE, Browser
from scripts.demo_farm import simulated_hub
from scripts.loopback import HOST, free_port, wait_for
from tests.support.hub import Hub
from tests.support.scenes import card, flies, moths
from tests.support.site import FOLDER, SELDOM, mqtt
from trapd.devices.jpeg import encode
from trapd.devices.simulated.drawing import HEIGHT, WIDTH


@pytest.fixture
def browser():
    with Browser() as browser:
        browser.resize(*DESKTOP)
        yield browser
        assert browser.get_log("browser") == []


def fits_both_screens(browser):
    for size in PHONE, DESKTOP:
        browser.resize(*size)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= size[0]
    assert browser.execute_script(
        "return [...document.images].every(i => i.hidden || i.naturalWidth)"
    )


def test_the_farm_puts_attention_first_and_a_trap_shows_its_season(tmp_path, broker, browser):
    broker.start("allow_anonymous true\nmax_queued_messages 100000")
    with simulated_hub(tmp_path, broker) as url:
        browser.get(url)
        fits_both_screens(browser)
        assert "the threshold is 60" in browser.one(".trap:first-child").text
        assert browser.one(".trap:last-child h2").text.startswith("house2")
        browser.one("[name=q]").send_keys("APPLE\n")
        browser.one(".trap:only-child").click()
        assert "°F-days" in browser.one(".pest").text

        browser.get(f"{url}/traps/house1-east")
        fits_both_screens(browser)
        for part in "line.limit", "rect.gap", "polyline.rolling", ".deed.spray", ".deed.count":
            browser.one(f".chart[data-class=whitefly] {part}")
        browser.one("summary").click()
        Select(browser.one("[name=kind]")).select_by_value("lure")
        browser.one("[name=note]").send_keys("<b>fresh</b>\n")
        browser.one(".chart .deed.lure")
        assert "<b>fresh</b>" in browser.one("#log").text


def tap(browser, x, y):
    photo = browser.one("#photo")
    offset = (x / WIDTH - 0.5) * photo.size["width"], (y / HEIGHT - 0.5) * photo.size["height"]
    ActionChains(browser, duration=0).move_to_element_with_offset(photo, *offset).click().perform()


def save(browser):
    browser.one("#save").click()
    wait_for(
        lambda: browser.execute_script(
            "return document.getElementById('hint')?.textContent.startsWith('Saved')"
        ),
        "saving",
    )


def test_correct_export_fine_tune_install_and_capture(site, broker, browser, tmp_path_factory):
    """The bundled model knows no moths. The grower names them, and then the trap can."""

    def catch(seed):
        return flies(5, seed) + moths(11, seed)[5:]

    for seed in range(4):
        (site.photos / f"{seed}.jpg").write_bytes(encode(card(catch(min(seed, 2)))))
    broker.start()
    port = free_port()
    sections = FOLDER, SELDOM, mqtt(broker.url), f"[web]\nport = {port}"
    site.configure(*sections)
    with closing(Hub(tmp_path_factory.mktemp("hub"), broker)) as hub:
        hub.start()
        site.start()
        site.wait_for_log("photo 1:")
        site.run("capture")
        for number in 1, 2:
            browser.get(f"http://{HOST}:{port}/review?card={number}")
            browser.one("#names button")
            for moth in catch(number - 1)[5:]:
                tap(browser, moth.x, moth.y)
                if not browser.execute_script("return document.querySelector('.chosen')"):
                    browser.one("#add").click()
                    tap(browser, moth.x, moth.y)
                browser.one("#other").click()
                browser.switch_to.alert.send_keys("Moth ")
                browser.switch_to.alert.accept()
            save(browser)
        browser.one("#add").click()
        tap(browser, 100, 100)
        save(browser)
        assert browser.one("#hint").text.endswith("+1.")
        tap(browser, 100, 100)
        browser.one("#names .uncounted").click()
        save(browser)
        fits_both_screens(browser)
        totals = site.json("counts")["totals"]
        assert {name: n for name, n in totals.items() if n} == {"moth": 12, "other_insect": 10}
        hub.wait_for_totals({"north-3": totals})
        browser.get(f"{hub.url}/traps/north-3")
        assert "12 caught" in browser.one(".chart[data-class=moth]").text
        browser.one("img.marked")

    for page, part in ("traps/north-3", ".marked img"), ("aim", "#live"):
        browser.get(f"http://{HOST}:{port}/{page}")
        browser.one(part)
        fits_both_screens(browser)
    browser.one("#live").click()
    wait_for(lambda: browser.one("#sharpness").text.isdecimal(), "a test photo")
    browser.get("about:blank")
    site.kill()

    assert site.json("dataset", "reviewed", "set") == {
        "train": 1,
        "val": 1,
        "labels": 22,
        "val_is_train": False,
    }
    site.run(
        "train", "set", "--from", "sticky-card", "--out", "mine", "--steps", "70", "--batch", "3"
    )
    site.run("model", "install", "mine/mine.onnx")
    site.configure(*sections, '[detector]\nmodel = "mine"')
    summary = site.json("capture")
    assert summary["model"].startswith("mine@")
    present = {name: summary["present"][name] for name in ("moth", "other_insect")}
    assert present == pytest.approx({"moth": 6, "other_insect": 5}, abs=1)
