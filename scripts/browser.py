"""Debian's Chromium, headless, for the tests and the README's screenshot."""

import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from selenium import webdriver

from scripts.demo_farm import simulated_hub
from scripts.loopback import Mosquitto

PHONE, DESKTOP = (390, 800), (1200, 800)


class Browser(webdriver.Chrome):
    def __init__(self) -> None:
        if (driver := shutil.which("chromedriver")) is None:
            raise SystemExit("Chromium is not installed; run `make servers`")
        options = webdriver.ChromeOptions()
        for flag in "headless=new", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server":
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        super().__init__(options, webdriver.ChromeService(driver))
        self.implicitly_wait(20)

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})

    def one(self, selector: str) -> webdriver.remote.webelement.WebElement:
        return self.find_element("css selector", selector)


def screenshot(file: Path) -> None:
    """The simulated farm on a desktop, beside one of its traps on a phone."""
    import cv2
    import numpy as np

    with tempfile.TemporaryDirectory() as scratch, closing(Mosquitto(Path(scratch))) as broker:
        broker.start("allow_anonymous true\nmax_queued_messages 100000")
        with simulated_hub(Path(scratch), broker) as url, Browser() as browser:
            views = []
            for path, width in ("/", 1080), ("/traps/house1-east", PHONE[0]):
                browser.resize(width, 780)
                browser.get(url + path)
                view = cv2.imdecode(np.frombuffer(browser.get_screenshot_as_png(), np.uint8), 1)
                views.append(
                    cv2.copyMakeBorder(view, 4, 4, 4, 4, cv2.BORDER_CONSTANT, value=(60,) * 3)
                )
    cv2.imwrite(str(file), np.hstack(views), [cv2.IMWRITE_PNG_COMPRESSION, 9])


if __name__ == "__main__":
    screenshot(Path(sys.argv[1]))
