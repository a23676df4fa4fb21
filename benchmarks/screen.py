"""Time from the last key of an answer to the next post, in headless Chromium against a real server.

python -m benchmarks.screen --posts ../shared/data/davidson/labeled_data.csv --text-column tweet
"""

import argparse
import json
import os
import random
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.instance import Instance

WARM_UP = 5
ANSWERS = ["1", "1", "211", "22"]

# The clock starts when the browser receives the key. `frame` stops it as the first frame with the next text begins,
# and `drawn` once that frame has been laid out and painted. A wait for the server would count in both.
WATCH = """() => {
  window.timings = [];
  const showing = () => !document.querySelector("#work").hidden && document.querySelector("#work").dataset.assignment;
  addEventListener("keydown", (event) => {
    if (!window.lastKey) return;
    window.lastKey = false;
    const before = showing();
    requestAnimationFrame(function look() {
      if (!showing() || showing() === before) return requestAnimationFrame(look);
      const frame = performance.now() - event.timeStamp;
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => timings.push({ frame, drawn: performance.now() - event.timeStamp });
      port2.postMessage(null);
    });
  }, { capture: true });
}"""
SCRIPT_BYTES = """performance.getEntriesByType("resource").filter((each) => each.name.endsWith(".js"))
  .reduce((sum, each) => sum + each.decodedBodySize, 0)"""
SIGN_IN_LINK = """
from django.contrib.auth.models import User
from tiebreak.projects.models import Link
from tiebreak.projects.tokens import issue_link
print(issue_link(Link.Purpose.SIGN_IN, user=User.objects.get(username="reader")))
"""


def measure(page: Page, size: int, pause: float) -> dict[str, float]:
    page.wait_for_selector("#post")
    page.evaluate(WATCH)
    chance = random.Random(0)
    for done in range(WARM_UP + size):
        *first_keys, last_key = chance.choice(ANSWERS)
        for key in first_keys:
            page.keyboard.press(key)
        page.evaluate("window.lastKey = true")
        page.wait_for_timeout(chance.uniform(0.5, 1.5) * pause * 1000)  # so that keys fall anywhere within a frame
        page.keyboard.press(last_key)
        while page.evaluate("timings.length") <= done:
            page.wait_for_timeout(50)
    page.wait_for_selector("#saved[data-state=saved]")
    timings = page.evaluate("timings")[WARM_UP:]
    figures = {"answers": size, "script_bytes": page.evaluate(SCRIPT_BYTES)}
    for moment in ("frame", "drawn"):
        cuts = statistics.quantiles([timing[moment] for timing in timings], n=20, method="inclusive")
        figures |= {f"{moment}_p50_ms": round(cuts[9], 1), f"{moment}_p95_ms": round(cuts[18], 1)}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--posts", type=Path, required=True)
    parser.add_argument("--text-column", default="text")
    parser.add_argument("--size", type=int, default=200, help="answers to time")
    parser.add_argument("--pause", type=float, default=0.25, help="mean seconds between answers")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        instance = Instance(Path(folder))
        instance.run("project", "create", "bench")
        instance.run("member", "add", "bench", "reader", "--role", "annotator")
        instance.run("import", "bench", options.posts.resolve(), "--text-column", options.text_column)
        instance.run("sample", "bench", "--all", "--seed", 0)
        try:
            instance.start()
            browser = playwright.chromium.launch(executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")))
            page = browser.new_page(base_url=instance.url)
            page.goto(instance.python(SIGN_IN_LINK))
            page.get_by_role("button", name="Continue").click()
            page.click("#start")
            print(json.dumps(measure(page, options.size, options.pause), indent=2))
        finally:
            instance.kill()


if __name__ == "__main__":
    main()
