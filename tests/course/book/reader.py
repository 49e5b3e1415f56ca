import os
import re

from click.testing import CliRunner

from micrograd_plus.cli import main
from micrograd_plus.course.scripts import all_lessons, find

LESSONS = all_lessons() if os.environ.get("FULL_BOOK") == "1" else [find(1), find(3), find(4)]


def build(folder, *options):
    result = CliRunner(env={"MNIST_DIR": None}).invoke(
        main, ["book", str(folder), *options], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.output


class Reader:
    """A new browser profile. No request reaches the internet: `cdn` answers it, or it is a fault."""

    def __init__(self, browser, address, cdn=None):
        self.address, self.faults = address, []
        context = browser.new_context()
        context.route(re.compile("^https:"), cdn or self._refuse)
        self.page = context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("dialog", lambda dialog: dialog.accept())
        if not cdn:
            self.page.on("console", lambda note: note.type == "error" and self.faults.append(note.text))

    def _refuse(self, route):
        self.faults.append(route.request.url)
        route.abort()

    def opens(self, name, whole=False):
        self.page.goto(self.address + name)
        if whole:
            self.page.locator(".gap button:visible").click()
        return self.page

    def types(self, runner, code, editor=".cm-content"):
        runner.locator(".source").click()
        runner.locator(editor).focus()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(code)

    def runs(self, runner, code=None):
        """Returns the text of the results."""
        if code is not None:
            self.types(runner, code)
        runner.locator(".run").click()
        return self.waits_for(runner)

    def waits_for(self, runner):
        runner.and_(self.page.locator("[aria-busy=false]")).wait_for(timeout=300_000)
        return runner.locator(".results").inner_text()
