"""The HTML report in Chromium, used as a person would use it."""
import os
import re

import pytest
from harness import AIS_STATS, need, run
from saved_profile import (AWKWARD_NAMES, MS, START_NS, Histogram, Profile, Signed, add_extras,
                           awkward, loader)

webdriver = pytest.importorskip("selenium.webdriver")

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --window-size=1300,1000""".split()
FRAME_HEIGHT = 19


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(need("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        self.path = path

    def open(self, profile=None, *options):
        if profile:
            saved = profile.save(self.path.with_suffix(".rprof"))
            assert run(AIS_STATS, "-o", self.path, *options, "--read", saved).returncode == 0
        self.browser.get(self.path.as_uri())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def scroll_to(self, target):
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
        return target

    def press(self, section, label):
        path = f"//section[@id='{section}']//button[text()='{label}']"
        self.scroll_to(self.browser.find_element("xpath", path)).click()

    def type(self, section, words):
        self.scroll_to(self.find(f"#{section} input")).send_keys(words)

    def point_at_frame(self, across, depth):
        """Moves the mouse over the flame graph, and returns the lines of the tooltip."""
        canvas = self.scroll_to(self.find("#flame-graph canvas"))
        x = (across - 0.5) * canvas.size["width"]
        y = (depth + 0.5) * FRAME_HEIGHT - canvas.size["height"] / 2
        actions = webdriver.ActionChains(self.browser, duration=0)
        actions.move_to_element_with_offset(canvas, int(x), int(y)).perform()
        return self.find("#tip").text.splitlines()

    def plotted(self, title):
        """The values of each series of a chart."""
        if not self.browser.execute_script("return HAS_CHART_JS"):
            pytest.skip("the build found no Chart.js")
        script = "return Chart.getChart(arguments[0]).data.datasets.map(({data}) => data)"
        return self.browser.execute_script(script, self.find(f"canvas[aria-label='{title}']"))


@pytest.fixture
def page(browser, tmp_path):
    """The console must stay empty, which also shows that the page asked for no other file."""
    yield Page(browser, tmp_path / "report.html")
    assert browser.get_log("browser") == []


def test_a_real_run_leads_with_its_finding(page, tmp_path):
    (tmp_path / "input").write_bytes(bytes(4 << 20))
    run(AIS_STATS, "-o", page.path, "dd", "if=input", "of=/dev/null", "bs=16", cwd=tmp_path)
    page.open()
    assert page.find("h1").text == "dd if=input of=/dev/null bs=16"
    assert page.texts("#links a")[0] == "Findings"
    assert "small-io" in page.texts("#findings code")
    assert {"Timeline", "Flame graph", "Files", "Histograms"} <= {*page.texts("#links a")}
    [row] = [row for row in page.texts("#files tr") if f"{tmp_path}/input" in row]
    assert "4 MiB262,145" in row


def test_a_merged_job_is_headed_by_the_ranks_that_failed(page, tmp_path):
    ends = [{}, {"state": 2, "exit_code": Signed(-1), "signal": Signed(11)},
            {"exit_code": Signed(7), "elapsed_ms": 4000}]
    paths = [Profile(pid=100 + rank, rank=rank, **end).save(tmp_path / f"{rank}.rprof")
             for rank, end in enumerate(ends)]
    run(AIS_STATS, "-o", page.path, "--read", *paths, check=True)
    page.open()
    assert "exited 0" not in page.find("header").text
    assert page.texts("header .bad") == [
        "2 of 3 ranks failed: rank 1 killed by SIGSEGV; rank 2 exited 7."]
    assert "Rank 2 is the slowest" in page.find("#ranks").text
    assert "exited 7" in page.texts("#ranks tbody tr")[2]
    assert "Rank" in page.texts("#processes th")


def test_the_flame_graph_tells_zooms_and_searches(page):
    page.open(loader())
    assert page.point_at_frame(0.3, 3) == ["decode", "/src/app.c:20", "600 ms, 60% of all"]
    assert page.point_at_frame(0.7, 5) == ["/data/shard.tar", "300 ms, 30% of all"]
    assert page.point_at_frame(0.3, 5) == []

    page.point_at_frame(0.7, 3)
    webdriver.ActionChains(page.browser).click().perform()
    assert page.point_at_frame(0.05, 4)[0] == "[read]"
    page.press("flame-graph", "Zoom out")
    assert page.point_at_frame(0.05, 3)[0] == "decode"

    page.type("flame-graph", "AD")
    assert "matches: 300 ms, 30%" in page.find("#flame-graph .controls").text
    page.press("flame-graph", "CPU")
    assert "700 ms in all" in page.find("#flame-graph .controls").text


def test_the_charts_show_the_profiles_numbers(page):
    page.open(loader())
    [rates] = page.plotted("File I/O")
    assert rates == pytest.approx([4 << 20] * 100 + [16 << 20] * 100)
    assert page.plotted("Latency") == [[0, 9, 0, 0, 0, 0, 0, 0, 0, 1, 0]]
    assert "Permission is hereby granted" in page.texts("footer pre")[0]


def test_a_process_with_no_points_is_in_the_timeline(page):
    page.open(Profile())
    assert page.plotted("CPU") == [pytest.approx([0.9] * 200)]


def test_without_chart_js_the_charts_are_plain(page):
    page.open(loader())
    scripts = page.path.read_text().split("<script>")
    page.path.write_text("<script>".join([scripts[0], "</script>", scripts[2]]))
    page.open()
    assert "the highest is 16 MiB/s" in page.find("#timeline").text
    assert len(page.texts("#histograms .plain-bars")) == 2
    assert "built without Chart.js" in page.find("footer").text


def test_gpus_counters_and_gaps_appear_when_there_are_any(page):
    page.open(Profile())
    assert not {"GPU", "Counters", "Gaps"} & {*page.texts("#links a")}
    page.open(add_extras(loader()))
    assert {"resnet", "7", "70 ms"} <= {*page.texts("#gpu td")}
    assert "123,456" in page.texts("#counters td")
    assert "reads of a mapping are not counted" in page.find("#gaps").text
    assert {"GPU spans", "Phase spans"} <= {*page.texts("#timeline h3")}
    page.press("flame-graph", "GPU")
    assert page.point_at_frame(0.5, 3) == ["resnet", "70 ms, 100% of all"]


def test_unknown_does_not_look_like_zero(page):
    page.open(Profile(outside=1))
    assert "Read from files?not measured" in page.texts(".card")


def test_names_stay_text(page):
    page.open(awkward(b" ".join(AWKWARD_NAMES)))
    shown = page.texts("#files td")[0]
    assert "</script><!--<img src=x" in shown and "line\\nbreak" in shown and "\\u202e" in shown
    assert "<img" in page.point_at_frame(0.5, 2)[0]
    assert page.texts("img") == [] and len(page.texts("script")) == 3
    assert page.browser.title.startswith("two words")


def test_the_theme_follows_the_system_and_the_button(page):
    def brightness():
        colour = page.find("body").value_of_css_property("background-color")
        return int(re.findall(r"\d+", colour)[0])

    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    page.open(loader())
    assert brightness() < 50
    page.find("#theme").click()
    assert brightness() > 200


def test_every_one_of_200_000_files_can_be_found(page):
    profile = Profile()
    for number in range(200_000):
        profile.file(f"/data/{number % 100}/{number}.jpg", moved=number, time_ns=MS - number)
    page.open(profile)
    assert len(page.texts("*")) < 2000

    def paths():
        return page.texts("#files td.name")

    assert paths()[0] == "/data/0/0.jpg"
    page.press("files", "Read")
    assert paths()[0] == "/data/99/199999.jpg"
    page.press("files", "Next")
    assert paths()[0] == "/data/84/199984.jpg"
    page.type("files", "/123456.")
    assert paths() == ["/data/56/123456.jpg"]
    page.press("files", "Directories")
    assert page.texts("#files td")[:2] == ["/data/0/", "2,000"]


def test_a_gauge_at_zero_and_a_histograms_count_are_shown(page):
    profile = loader()
    profile.add("gauges", name="left", process=profile.process, value=Signed(0), max=Signed(5))
    profile.add("histograms", name="lengths", sum=20, values=Histogram(5, [4]))
    page.open(profile)
    assert {"Value", "Count"} <= set(page.texts("#counters th"))


def test_gpu_memory_stays_drawn_after_its_last_change(page):
    profile = loader()
    gpu = profile.add("gpus", host="node1", pci_address="0000:c1:00.0", name="gpu")
    profile.add("gpu_points", gpu=gpu, process=profile.process, time_ns=START_NS + 100 * MS,
                memory_bytes=4096)
    page.open(profile)
    script = "return data.series.find((one) => one.column === 'memory_bytes').thousandths"
    assert page.browser.execute_script(script)[-1] == 4096 * 1000
