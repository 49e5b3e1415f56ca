"""The main paths of the book and the player in Firefox, driven through geckodriver."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

QUIET = {
    "network.dns.disabled": True,  # the only server is on loopback, and is named by its number
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "nimbus.rollouts.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
SETTINGS_MAY_BE_OFF = {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # or a release build ignores that server setting


class Firefox(webdriver.Firefox):
    def sees(self, selector, text=""):
        def shown(driver):
            script = "return [...document.querySelectorAll(arguments[0])].find(part => part.checkVisibility()"
            return driver.execute_script(
                script + " && part.textContent.includes(arguments[1]))", selector, text
            )

        return WebDriverWait(self, 120, poll_frequency=0.1).until(shown, f"{selector} never showed {text!r}")

    def types(self, runner, code):
        self.sees(f"{runner} .source").click()
        editor = self.sees(f"{runner} .cm-content")
        editor.send_keys(Keys.CONTROL, "a")
        editor.send_keys(code, Keys.CONTROL, Keys.ENTER)


@pytest.fixture(scope="module")
def firefox(bundled):
    browser, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (browser and driver):
        give_up = pytest.fail if os.environ.get("REQUIRE_FIREFOX") else pytest.skip
        give_up("needs `firefox` or `firefox-esr`, and `geckodriver`, on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    for argument in "-headless", "--width=1300", "--height=1000":
        options.add_argument(argument)
    for name, value in QUIET.items():
        options.set_preference(name, value)
    with Firefox(options, webdriver.FirefoxService(driver, env=os.environ | SETTINGS_MAY_BE_OFF)) as firefox:
        yield firefox


def test_predicting_running_stopping_checking_and_remembering(firefox, hosted):
    firefox.get(hosted + "04_forks.html")
    assert not firefox.execute_script("return document.getElementById('figure-4.2').checkVisibility()")
    firefox.sees(".prediction input").send_keys("4", Keys.ENTER)
    firefox.sees("[id='figure-4.2']")
    firefox.types(".cell", "while True: print('again')")
    firefox.sees(".cell .results", "again")
    firefox.sees(".cell .stop").click()
    firefox.types(".cell", "import micrograd_plus as mp; x = mp.Value(5); b = x * x; b.data")
    firefox.sees(".cell .results", "25.0")
    firefox.sees("figure .redrawn img")
    firefox.types(".exercise", "slope = 14")
    firefox.sees(".verdict.right")
    firefox.refresh()
    firefox.sees(".prediction output", "Right")
    firefox.sees(".exercise .source", "slope = 14")
    firefox.sees("#find").click()
    firefox.sees("#search input").send_keys("topological order")
    firefox.sees("#search a", "A list of nodes").click()
    firefox.sees("strong:target")
    firefox.get(hosted + "index.html")
    firefox.sees("[data-lesson='04_forks'] small", "1 of 3 exercises")


def test_the_workbench_and_its_player_from_a_disk(firefox, bundled):
    firefox.get((bundled / "workbench.html").as_uri() + "#code=y+%3D+x^3%0Ax+%3D+7&mode=maths")
    firefox.sees(".run").click()
    firefox.switch_to.frame(firefox.sees(".results iframe"))
    firefox.sees("#last").click()
    firefox.sees("svg .node", "147")
    firefox.switch_to.default_content()


def test_the_player_steps_and_quizzes(firefox, hosted):
    firefox.get(hosted + "04_forks/figure_3.html")
    firefox.sees("#next").click()
    firefox.sees("body").send_keys(Keys.ARROW_RIGHT)
    assert firefox.execute_script("return player.position") == 2
    firefox.get(hosted + "04_forks/figure_3.html#tab=paths&node=x")
    firefox.sees("body", "2 paths")
    firefox.get(hosted + "index.html")
    firefox.get(hosted + "04_forks/figure_3.html#quiz=1")
    firefox.sees("#answer").send_keys("6", Keys.ENTER)
    WebDriverWait(firefox, 20).until(lambda driver: driver.execute_script("return player.position") == 1)
