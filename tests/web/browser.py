"""Real Chromium, driven from a test through Playwright and browser.js."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.kit.counterparts import need, need_program
from tests.kit.project import DEADLINE_SECONDS, wait_until

SCREENS = {
    "phone": {"viewport": {"width": 390, "height": 844}, "isMobile": True, "hasTouch": True},
    "desktop": {"viewport": {"width": 1280, "height": 800}},
}


class Browser:
    def __init__(self, home):
        node = need("node")
        script = Path(__file__).with_name("browser.js")
        milliseconds = str(DEADLINE_SECONDS * 1000)
        self._process = subprocess.Popen(
            [node / "node/bin/node", script, need_program("chromium"), milliseconds],
            env={"HOME": home, "PATH": "/usr/bin:/bin", "NODE_PATH": node / "node_modules"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def ask(self, *command):
        print(json.dumps(command), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer.get("result")

    @contextmanager
    def window(self, server, screen="desktop", expected_errors=()):
        """Yields a function that opens tabs. None may log another error, or ask another origin."""
        self.ask("begin", SCREENS[screen])
        try:
            yield lambda path, is_live=True: Tab(
                self, SCREENS[screen], server.address, path, is_live
            )
            seen = self.ask("seen")
        finally:
            self.ask("end")
        origin = server.address.rsplit("/", 2)[0] + "/"
        elsewhere = {url for url in seen["requests"] if not url.startswith(origin)}
        assert not elsewhere, elsewhere
        errors = [e for e in seen["errors"] if not any(part in e for part in expected_errors)]
        assert not errors, errors

    def close(self):
        self._process.communicate(timeout=DEADLINE_SECONDS)


class Tab:
    """Selectors are Playwright's. Each method waits until what it names is there."""

    def __init__(self, browser, screen, address, path, is_live):
        self._browser, self._screen, self.address = browser, screen, address
        self._number = browser.ask("open", is_live)
        self.go(path)

    def call(self, method, *values):
        return self._browser.ask("call", self._number, method, values)

    def go(self, path):
        self.call("goto", self.address + path)

    def press(self, selector):
        self.call("tap" if self._screen.get("hasTouch") else "click", selector)

    def follow(self, selector, path):
        """Press what leads to another page, and wait until that page's scripts have run."""
        self.press(selector)
        self.arrive(path)

    def arrive(self, path):
        self.call("waitForURL", self.address + path)

    def fill(self, selector, text):
        self.call("fill", selector, text)

    def value(self, selector):
        return self.call("inputValue", selector)

    def see(self, selector, words=""):
        having = f":has-text({json.dumps(words)})" if words else ""
        self.call("waitForSelector", f"{selector}{having}:visible")

    def see_toast(self, words):
        """A toast hides itself after a while, which a busy machine could miss."""
        toast = f"#toast:has-text({json.dumps(words)})"
        self.call("waitForSelector", toast, {"state": "attached"})

    def see_question(self, words):
        """Wait for a question of `confirm`. Each is answered with no."""
        wait_until(lambda: any(words in each for each in self._browser.ask("seen")["questions"]))

    def see_no(self, selector):
        self.call("waitForSelector", f"{selector}:visible", {"state": "detached"})

    def type(self, text):
        self.call("keyboard.type", text)

    def keys(self, *names):
        for name in names:
            self.call("keyboard.press", name)

    def has_focus(self, selector):
        return self.call("isVisible", f"{selector}:focus-visible")

    def tab_to(self, selector):
        self.see(selector)
        wait_until(lambda: self.has_focus(selector) or self.keys("Tab"), f"Tab to reach {selector}")

    def is_too_wide(self):
        width = self.call("evaluate", "document.documentElement.scrollWidth")
        return width > self._screen["viewport"]["width"]
