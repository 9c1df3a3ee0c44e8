"""The HTML report in Chromium, used as a person would use it."""
import json
import os
import re

import pytest
from harness import AIS_STATS, built, need, report, run, wait_until
from saved_profile import (AWKWARD_NAMES, MS, START_NS, Histogram, Profile, Signed, add_extras,
                           awkward, loader, sleeper)

webdriver = pytest.importorskip("selenium.webdriver")

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --window-size=1300,1000""".split()
FRAME_HEIGHT = 19
KEYS = webdriver.Keys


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

    def rows(self, section, columns):
        script = """return [...document.querySelector(arguments[0]).rows].map(
                        (row) => [...row.cells].map((cell) => cell.textContent))"""
        return [row[:columns] for row in self.browser.execute_script(script, f"#{section} tbody")]

    def keys(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def flame_status(self):
        return self.texts("#flame-graph .controls [aria-live]")[0]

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


def test_the_verdict_heads_the_page(page):
    elapsed_ns = report("-o", page.path, built("verdict/handoff"), "pipe")["totals"]["elapsed_ns"]
    page.open()
    heading = re.fullmatch(r"Where the ([\d.]+) (m?s) went", page.texts("header .verdict b")[0])
    assert float(heading[1]) * {"ms": 1e6, "s": 1e9}[heading[2]] == pytest.approx(elapsed_ns, 0.01)
    assert any(re.fullmatch(r"\d+%consume .* which is sleeping in produce \(handoff.c:\d+\)", line)
               for line in page.texts("header .verdict p"))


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


def test_one_launch_shows_its_ranks_and_their_lanes(page):
    run(AIS_STATS, "-o", page.path, "sh", "-c", "for r in 0 1; do PMI_RANK=$r sleep 0.05; done",
        check=True)
    page.open()
    assert "2 ranks" in page.find("header").text and len(page.texts("#ranks tbody tr")) == 2
    page.browser.execute_script("""
        window.drawn = [];
        CanvasRenderingContext2D.prototype.fillText = (text) => window.drawn.push(text);
        document.querySelector('main').style.width = '90%';
        window.dispatchEvent(new Event('resize'));""")
    lanes = {"rank 0: sleep 0.05", "rank 1: sleep 0.05"}
    wait_until(lambda: lanes <= set(page.browser.execute_script("return window.drawn")), 10)


def test_the_flame_graph_tells_zooms_and_searches(page):
    page.open(loader())
    assert page.point_at_frame(0.3, 3) == ["decode", "600 ms, 60% of all", "/src/app.c:20"]
    assert page.point_at_frame(0.7, 5) == ["/data/shard.tar", "300 ms, 30% of all"]
    assert page.point_at_frame(0.3, 5) == []

    page.point_at_frame(0.7, 3)
    webdriver.ActionChains(page.browser).click().perform()
    assert page.point_at_frame(0.05, 4)[0] == "[read]"
    page.press("flame-graph", "Zoom out")
    assert page.point_at_frame(0.05, 3)[0] == "decode"

    page.type("flame-graph", "AD")
    assert "matches: 300 ms, 30%" in page.flame_status()
    page.press("flame-graph", "CPU")
    assert "700 ms in all" in page.flame_status()


def test_the_charts_show_the_profiles_numbers(page):
    page.open(loader())
    [rates] = page.plotted("File I/O")
    assert rates == pytest.approx([4 << 20] * 100 + [16 << 20] * 100)
    assert page.plotted("Latency") == [[None, 9, *[None] * 7, 1, None]]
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
    assert len(page.texts("#histograms .plain-bars")) == 3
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
    page.browser.refresh()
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
    assert page.texts("#files td")[:2] == ["/data/56/", "1"]
    page.type("files", KEYS.BACKSPACE * 8)
    assert page.rows("files", 2)[:2] == [["/data/", "200,000"], ["/data/99/", "2,000"]]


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


def test_waits_are_shown_with_idle_ones_apart(page):
    page.open(sleeper())
    assert {"29% asleep", "70% waiting for threads"} <= {*page.texts("header .legend span")}
    assert page.rows("waits", 5)[:2] == [["nap", "app.c:20", "sleep", "900 ms", "0"],
                                         ["pool", "app.c:10", "thread", "0", "7 s"]]
    assert page.point_at_frame(0.5, 4) == ["[sleep]", "900 ms, 90% of all"]
    page.press("flame-graph", "All thread time")
    assert page.point_at_frame(0.5, 2)[:2] == ["pool", "7 s, 70% of all"]


def test_a_functions_times_are_the_same_in_the_graph_the_table_and_json(page):
    profile = loader()
    profile.wait("main", "nap", cause="sleep", ms=250)
    page.open(profile)
    printed = run(AIS_STATS, "--format", "json", "--read", page.path.with_suffix(".rprof")).stdout
    [main] = [row for row in json.loads(printed)["functions"] if row["name"] == "main"]
    times = [f"{main[f'total_{part}_ns'] // MS} ms" for part in ("computing", "io", "wait")]

    assert times == ["700 ms", "300 ms", "250 ms"]
    assert ["main", "100 ms", *times] in page.rows("functions", 5)
    assert "{} computing, {} in I/O calls, {} waiting".format(*times) in page.point_at_frame(0.5, 2)


def test_a_frames_time_is_split_by_line_for_the_mode_in_view(page):
    profile = Profile()
    data = profile.file("/data/a")
    for line, callees, times in [(1, "a", {"cpu_ms": 300}), (2, "bc", {"cpu_ms": 250}),
                                 (3, "d", {"io_ms": 200, "file": data})]:
        profile.frames.clear()
        profile.stack("main")
        profile.tables["lines"][-1]["line"] = line
        for callee in callees:
            profile.sample("main", callee, **times)
    page.open(profile)
    assert page.point_at_frame(0.5, 2)[-3:] == [
        "50% /src/app.c:2", "30% /src/app.c:1", "20% /src/app.c:3"]
    page.press("flame-graph", "I/O")
    assert page.point_at_frame(0.5, 2)[-1] == "/src/app.c:3"


def deep():
    """Twelve frames of libc lead to main, under which `leaf` is reached in two ways."""
    profile = Profile()
    start = [f"start{depth}" for depth in range(12)]
    profile.stack(*start)
    for function in profile.tables["functions"]:
        function["module"] = "/usr/lib/libc.so.6"
    profile.sample(*start, "main", "train", "leaf", cpu_ms=600)
    profile.sample(*start, "main", "test", "leaf", cpu_ms=200)
    profile.tables["lines"][-2]["source"] = "/src/checks.c"
    profile.sample(*start, "main", "test", io_ms=200, file=profile.file("/data/a"))
    return profile


def test_start_up_frames_and_ancestors_are_folded(page):
    page.open(deep())
    assert page.point_at_frame(0.3, 2)[:2] == ["12 frames; click to unfold", "start0"]
    assert page.point_at_frame(0.3, 5)[0] == "leaf"
    webdriver.ActionChains(page.browser).click().perform()
    assert [page.point_at_frame(0.9, row)[0] for row in (1, 2, 3)] == [
        "14 frames; click to unfold", "train", "leaf"]
    page.press("flame-graph", "Unfold")
    assert page.point_at_frame(0.9, 16)[0] == "leaf"


def test_the_flame_graph_and_a_table_show_the_heap(page):
    run(AIS_STATS, "-o", page.path, built("memory/grower"), "leak", 30)
    page.open()
    page.press("flame-graph", "Memory held")
    assert page.flame_status() == "62 MiB in all"
    page.type("flame-graph", "load_table")
    assert "matches: 32 MiB" in page.flame_status()
    assert [row[0] for row in page.rows("memory", 1)[:2]] == ["load_table", "leak_row"]
    assert max(page.plotted("Heap by line")[0]) == pytest.approx(32 << 20, rel=0.1)


def test_matches_are_visited_in_turn_and_the_zoom_outlasts_modes_and_reloads(page):
    page.open(deep())
    page.type("flame-graph", "  leaf " + KEYS.ENTER)
    assert page.flame_status() == "leaf: 60% of all \u00b7 matches: 800 ms, 80%, 1 of 2"
    page.press("flame-graph", "Next match")
    assert page.flame_status().startswith("leaf: 20% of all")
    page.press("flame-graph", "I/O")
    assert page.flame_status().startswith("test: 100% of all")
    page.press("flame-graph", "CPU")
    page.browser.refresh()
    assert page.flame_status() == "leaf: 25% of all \u00b7 matches: 800 ms, 100%, 2 of 2"
    page.press("flame-graph", "Up one level")
    page.type("flame-graph", KEYS.BACKSPACE * 7 + "checks.c")
    assert page.flame_status() == "test: 25% of all \u00b7 matches: 200 ms, 25%, 1 of 1"


def test_the_inverted_graph_sums_a_function_over_its_callers(page):
    page.open(deep())
    page.press("flame-graph", "Invert")
    assert page.point_at_frame(0.5, 1)[:2] == ["leaf", "800 ms, 80% of all"]
    assert page.point_at_frame(0.7, 2)[:2] == ["test", "200 ms, 20% of all"]
    assert page.point_at_frame(0.9, 1)[0] == "[read]"


def test_the_flame_graph_works_by_keyboard(page):
    page.open(deep())
    page.type("flame-graph", KEYS.TAB * 4)
    page.keys(KEYS.DOWN * 4, KEYS.RIGHT)
    assert page.texts("#flame-graph p")[0].startswith("test \u00b7 400 ms, 40% of all")
    page.keys(KEYS.ENTER)
    assert page.flame_status() == "test: 40% of all"
    page.keys(KEYS.BACKSPACE)
    assert page.flame_status() == "main: 100% of all"
    page.keys(KEYS.ESCAPE)
    assert page.flame_status() == "1 s in all"


def dataset():
    profile = Profile()
    for number in range(20):
        profile.file(f"/data/images/class{number % 2}/{number}.jpg", time_ns=10 * MS)
    profile.file("/data/index", time_ns=MS, moved=1 << 30)
    profile.file("/data/labels/all", time_ns=2 * MS, moved=1 << 29)
    return profile


def test_directories_are_a_tree_with_totals_that_keeps_the_order_and_the_focus(page):
    page.open(dataset())
    page.press("files", "Directories")
    assert page.browser.switch_to.active_element.text == "Directories"
    assert page.rows("files", 3) == [
        ["/data/", "22", "203 ms"], ["/data/images/", "20", "200 ms"],
        ["/data/images/class0/", "10", "100 ms"], ["/data/images/class1/", "10", "100 ms"],
        ["/data/labels/", "1", "2 ms"]]
    page.find("#files button[value='/data/images/']").send_keys(KEYS.ENTER)
    assert len(page.rows("files", 1)) == 3
    page.keys(KEYS.ENTER)
    assert len(page.rows("files", 1)) == 5
    page.press("files", "Read")
    page.browser.refresh()
    assert page.rows("files", 1)[:2] == [["/data/"], ["/data/labels/"]]
    page.press("files", "Files")
    assert page.rows("files", 1)[0] == ["/data/index"]
    page.press("files", "Next")
    page.keys(KEYS.ENTER)
    assert page.browser.switch_to.active_element.text == "Next" and len(page.rows("files", 1)) == 7
    page.type("files", " labels  ")
    assert page.rows("files", 1) == [["/data/labels/all"]]


def test_the_latency_tail_shows_with_its_time_and_the_maximum(page):
    profile = loader()
    profile.tables["distributions"][0]["latency_ns"] = Histogram(80, [768_000] + [0] * 143 + [1])
    page.open(profile)
    assert page.texts("#histograms h3 small")[0] == (
        "median ~4.1 \u00b5s, p90 ~4.1 \u00b5s, p99 ~4.1 \u00b5s, max ~1.07 s")
    [times] = page.plotted("Time by latency")
    assert times[-2] / (times[1] + times[-2]) == pytest.approx(0.25, abs=0.01)
    script = "return Chart.getChart(arguments[0]).getDatasetMeta(0).data.at(-2).height"
    assert page.browser.execute_script(script, page.find("canvas[aria-label='Latency']")) >= 3


def test_queues_have_a_section_and_disk_traffic_says_what_it_counts(page):
    profile = Profile(**{"usage.storage_write_bytes": 1 << 20})
    profile.add("queues", process=profile.process, interface=3, depth=Histogram(4, [10]))
    page.open(profile)
    assert "Depth p50" in page.texts("#queues th")
    assert "a write counts as soon as it dirties a page" in page.find("#timeline").text


def test_a_phone_needs_no_sideways_scrolling_but_within_tables(page):
    phone = {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        page.open(add_extras(loader()))
        assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 400
        page.plotted("File I/O")
        ticks = "return Chart.getChart(arguments[0]).scales.x.ticks.length"
        assert 2 <= page.browser.execute_script(ticks, page.find("#timeline canvas")) <= 4
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_diff_is_a_page_with_a_flame_graph_of_the_change(page, tmp_path):
    before, after = sleeper(900), sleeper(300)
    before.sample("main", "parse", cpu_ms=1000)
    paths = before.save(tmp_path / "before.rprof"), after.save(tmp_path / "after.rprof")
    run(AIS_STATS, "-o", page.path, "--diff", *paths, check=True)
    page.open()
    assert "Elapsed400 mswas 1 s, -600 ms" in page.texts(".card")
    assert page.point_at_frame(0.3, 3)[:2] == ["nap", "900 ms before, 300 ms after: -600 ms"]
    page.press("flame-graph", "Before")
    assert page.point_at_frame(0.3, 3)[:2] == ["parse", "1 s before, 0 ns after: -1 s"]
    assert page.rows("waits", 5)[0] == ["sleep", "nap", "900 ms", "300 ms", "-600 ms"]
    assert page.rows("functions", 5)[0] == ["parse", "/bin/app", "1 s", "", "-1 s"]


def play(page, name):
    """Opens the page of a play of acts.c, and returns the JSON report and the printed instants."""
    profile = report("-o", page.path, built("time/acts"), name, cwd=page.path.parent)
    page.open()
    lines = map(str.split, profile.result.stdout.decode().splitlines())
    return profile, {mark: int(at) - profile["totals"]["start_ns"] for mark, at in lines}


def selected_acts(page):
    """Those that computed in the selection, by the flame graph's records and by the table."""
    acts = {"opening", "middle", "ending"}
    script = "narrowers.push((records) => (window.seen = records)); select({}); " \
             "return sumRecords(seen, NARROWED_TABLES.functions[1]).filter((row) => row.parts[0])" \
             ".map((row) => row.name)"
    found = acts & {*page.browser.execute_script(script)}
    assert found <= {*page.texts("#functions .selected td.name")}
    return found


def point_at_time(page, label, share, row=0):
    canvas = page.scroll_to(page.find(f"#timeline canvas[aria-label='{label}']"))
    width, height = canvas.size["width"], canvas.size["height"]
    x, y = 84 + share * (width - 84) - width / 2, (row + 0.5) * 18 - height / 2
    actions = webdriver.ActionChains(page.browser, duration=0)
    return actions.move_to_element_with_offset(canvas, int(x), int(y)), width - 84


def test_a_drag_narrows_the_flame_graph_and_the_tables(page):
    profile, marks = play(page, "acts")
    start, end, awake = (marks[mark] / profile["totals"]["elapsed_ns"]
                         for mark in ("middle", "rest", "ending"))
    whole = page.flame_status()
    actions, width = point_at_time(page, "Threads", start + 0.01)
    distance = int((end - start - 0.02) * width)
    actions.click_and_hold().move_by_offset(distance, 0).release().perform()
    assert selected_acts(page) == {"middle"}
    assert page.flame_status() != whole

    point_at_time(page, "Threads", (end + awake) / 2)[0].perform()
    assert page.find("#tip").text.splitlines()[-1] == "asleep"
    page.press("timeline", "Select all")
    assert page.flame_status() == whole and not page.texts(".selected")


def test_times_and_threads_are_chosen_by_keyboard_and_outlast_a_reload(page):
    _, marks = play(page, "acts")
    page.find("#timeline input").send_keys(f"{marks['middle'] / 1e9:.6f}", KEYS.TAB)
    assert selected_acts(page) == {"middle", "ending"}
    page.find("#timeline select[aria-label='Thread']").send_keys(KEYS.END)
    page.open()
    assert selected_acts(page) == {"ending"}


def test_a_click_selects_a_phase_or_a_process(page):
    profile, _ = play(page, "alternate")
    totals, child = profile["totals"], profile["processes"][1]
    middle_ns = child["start_ns"] + child["elapsed_ns"] / 2 - totals["start_ns"]
    point_at_time(page, "Processes", middle_ns / totals["elapsed_ns"], row=1)[0].click().perform()
    assert page.find("#timeline select[aria-label='Process']").get_attribute("value") == str(
        child["id"])

    profile, _ = play(page, "overlap")
    totals, [first] = profile["totals"], [row for row in profile["phase_spans"]
                                          if row["name"] == "first"]
    share = (first["start_ns"] + 5 * MS - totals["start_ns"]) / totals["elapsed_ns"]
    row = page.browser.execute_script("return data.spans[0].rows[0][0] ? 2 : 1")
    point_at_time(page, "Phase spans", share, row)[0].click().perform()
    assert selected_acts(page) == {"opening", "middle"}


def test_the_page_of_a_cut_says_that_it_is_one(page):
    play(page, "acts")
    assert "a cut" not in page.texts("header p.dim")[0]
    run(AIS_STATS, "-o", page.path, "--from", "100ms", built("time/acts"), cwd=page.path.parent,
        check=True)
    page.open()
    assert "by estimate; its times count from 100 ms" in page.texts("header p.dim")[0]
