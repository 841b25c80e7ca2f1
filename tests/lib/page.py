"""Uses perch's web page in headless Chromium, as a reader would."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --disable-dev-shm-usage""".split()
# The canvases' layout, in CSS pixels.
FRAME_HEIGHT, LANE_HEIGHT, LANE_LABEL_WIDTH = 19, 20, 190
CUT_TEXT = """(() => {
    const cut = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
        if (!node.data.trim() || !node.parentElement.checkVisibility()) continue;
        const range = new Range();
        range.selectNode(node);
        const text = range.getBoundingClientRect();
        for (let box = node.parentElement; box; box = box.parentElement) {
            const { overflowX, overflowY } = getComputedStyle(box);
            if (overflowX == "auto" || box.matches(".fitted .heading")) break;
            if (overflowX == "visible" && box != document.documentElement) continue;
            const { left, right, bottom } = box.getBoundingClientRect();
            const isBelow = overflowY == "hidden" && text.bottom > bottom + 1;
            if (text.left < left - 1 || text.right > right + 1 || isBelow) cut.push(node.data);
            if (overflowY == "auto") break;
        }
    }
    return cut;
})()"""


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # As root, Chromium does not start with its sandbox.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


def errors(driver):
    """Exceptions, and whatever a page's policy has refused, since the last call."""
    return [entry["message"] for entry in driver.get_log("browser")]


class Page:
    def __init__(self, driver, path, theme="light", size=(1280, 800), scale=1, fragment=""):
        self.driver = driver
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": scale, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
        if fragment:
            driver.get("about:blank")  # or else the page that is open would only change its view
        driver.get(path.resolve().as_uri() + (fragment and f"#{fragment}"))
        self.wait_until_loaded()

    def wait_until_loaded(self):
        self.wait_until(lambda: self.shows("#app") or self.shows("#failure"))

    def reload(self):
        self.driver.refresh()
        self.wait_until_loaded()

    def go(self, steps):
        """Back or forward in the browser's history."""
        self.driver.execute_async_script(
            "addEventListener('popstate', () => arguments[1](), {once: true});"
            "history.go(arguments[0])",
            steps,
        )

    def fragment(self):
        return self.evaluate("location.hash.slice(1)")

    def chosen_in(self, menu):
        return self.on(menu, "it.selectedOptions[0].text")

    def cursor_row(self, selector):
        row = f"{selector} [aria-selected=true]"
        return self.on(row, "it && [...it.children].map(cell => cell.textContent)")

    def cut_text(self):
        """Text that is shortened, or hidden by a box that the reader cannot scroll."""
        return self.evaluate(CUT_TEXT)

    def wait_until(self, condition):
        WebDriverWait(self.driver, 60, poll_frequency=0.02).until(lambda _: condition())

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def on(self, selector, expression):
        """The value of an expression, in which `it` is an element."""
        return self.evaluate(
            f"(it => {expression})(document.querySelector(arguments[0]))", selector
        )

    def on_each(self, selector, expression):
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{found}.map(it => {expression})", selector)

    def shows(self, selector):
        return self.on(selector, "it.checkVisibility()")

    def text(self, selector):
        return self.on(selector, "it.textContent")

    def texts(self, selector):
        return self.on_each(selector, "it.textContent")

    def rows(self, selector):
        return self.on_each(f"{selector} .row", "[...it.children].map(cell => cell.textContent)")

    def facts(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd")))

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys, holding=None):
        actions = self.actions()
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()

    def click(self, selector, text=None):
        index = 0 if text is None else self.texts(selector).index(text)
        self.driver.find_elements(By.CSS_SELECTOR, selector)[index].click()

    def pointer(self, *points, holding=None):
        """Presses the button at the first point of the window, and lets go at the last."""
        actions = self.actions()
        if holding:
            actions.key_down(holding)
        for index, point in enumerate(points):
            actions.w3c_actions.pointer_action.move_to_location(*point)
            actions.w3c_actions.key_action.pause()
            if index == 0:
                actions.click_and_hold()
        actions.release()
        if holding:
            actions.key_up(holding)
        actions.perform()

    def hover(self, point):
        """The tooltip's title there, if there is one."""
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(*point)
        actions.perform()
        return self.text("#tooltip .full-name") if self.shows("#tooltip") else None

    def frame(self, depth, across):
        """The point that is a fraction of the way across a row of the flame graph."""
        box = self.on("#frames > div", "it.getBoundingClientRect()")
        return box["x"] + across * box["width"], box["y"] + (depth + 0.5) * FRAME_HEIGHT

    def lane(self, index, across=None):
        """The point that is a fraction of the way along a thread's lane, or else on its name."""
        box = self.on("#lanes > div", "it.getBoundingClientRect()")
        x = 20 if across is None else LANE_LABEL_WIDTH + across * (box["width"] - LANE_LABEL_WIDTH)
        return box["x"] + x, box["y"] + (index + 0.5) * LANE_HEIGHT

    def colour(self, point):
        """The red, green and blue that a canvas has at a point of the window."""
        script = """((x, y) => {
            const canvas = document.elementFromPoint(x, y), box = canvas.getBoundingClientRect();
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, Math.round(box.x - x), Math.round(box.y - y));
            return [...copy.getImageData(0, 0, 1, 1).data];
        })(...arguments)"""
        return self.evaluate(script, *point)[:3]
