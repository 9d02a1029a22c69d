"""Opens Sounder's pages in headless Chromium."""

import contextlib
import json
import os
import shutil
from pathlib import Path
from typing import Any, Iterator

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

import harness

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"]


class Browser:
    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def open(self, page: Path, width: int = 1400, dark: bool = False, script: bool = True) -> None:
        command = self.driver.execute_cdp_cmd
        command("Emulation.setDeviceMetricsOverride",
                {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        command("Emulation.setEmulatedMedia", {"features": [
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}]})
        command("Emulation.setScriptExecutionDisabled", {"value": not script})
        self.driver.get("about:blank")
        self.complaints()
        self.driver.get(page.as_uri())

    def complaints(self) -> list[str]:
        """What the console has shown, and what was requested beside the page, since last time."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        requests = [event["params"]["request"]["url"] for event in events
                    if event["method"] == "Network.requestWillBeSent"
                    and event["params"]["type"] != "Document"]
        return [entry["message"] for entry in self.driver.get_log("browser")] + [
            url for url in requests if not url.startswith("data:")]

    def all(self, selector: str) -> list[Any]:
        return list(self.driver.find_elements("css selector", selector))

    def one(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def press(self, chart: str, label: str) -> None:
        next(button for button in self.all(f"[data-chart={chart}] button")
             if button.text == label).click()

    def point(self, element: Any, across: float, down: float = 0.5) -> Any:
        """The actions that begin with the pointer at those shares of an element's size."""
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        chains: Any = webdriver.ActionChains
        return chains(self.driver, duration=0).move_to_element_with_offset(
            element, int((across - 0.5) * element.size["width"]),
            int((down - 0.5) * element.size["height"]))

    def is_in_view(self, element: Any) -> bool:
        return bool(self.driver.execute_script(
            "const box = arguments[0].getBoundingClientRect();"
            "return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight", element))

    def overflows(self) -> bool:
        return bool(self.driver.execute_script(
            "return document.documentElement.scrollWidth > innerWidth"))


@contextlib.contextmanager
def started() -> Iterator[Browser]:
    options: Any = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*FLAGS, f"--user-data-dir={harness.fresh_folder()}",
                 *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=Service(str(shutil.which("chromedriver"))), options=options)
    try:
        yield Browser(driver)
    finally:
        driver.quit()
