"""A page as the eye finds it: its controls, and what is cut off or overlaps. Also a finger's swipe."""

from playwright.sync_api import Locator, Page

from tests.support.browser import settle

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
_RESIZED = """() => [...document.querySelectorAll(".stPlotlyChart")].every(
    each => !each.clientWidth || Math.abs(each.querySelector(".main-svg")?.clientWidth - each.clientWidth) < 2)"""
_FAULTS = """() => {
    const found = [], name = each => `"${each.textContent.slice(0, 50)}"`, box = each => each.getBoundingClientRect();
    const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter(
        each => each.textContent.trim() && each.checkVisibility() && box(each).width > 1);
    const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
    for (const chart of all(".stPlotlyChart")) {
        const texts = all(".main-svg text", chart), edge = box(chart);
        if (chart.querySelector('.legend .scrollbar:not([height="0"])')) found.push(`A legend scrolls: ${name(chart)}`);
        texts.forEach((text, index) => {
            const a = box(text);
            if (Math.max(edge.left - a.left, a.right - edge.right, edge.top - a.top, a.bottom - edge.bottom) > 3)
                found.push(`${name(text)} is cut off`);
            if (/rotate\\(-?[34]/.test(text.getAttribute("transform"))) return;  // Slanted text does not fill its box.
            for (const other of texts.slice(index + 1))
                if (shared(a, box(other), "left", "right") > 2 && shared(a, box(other), "top", "bottom") > 4)
                    found.push(`${name(text)} overlaps ${name(other)}`);
        });
    }
    // Tables of data, and the entries of lists, are made to scroll.
    const exempt = ".stPlotlyChart, .stDataFrame, .stMultiSelect, .stSlider, .katex *";
    for (const each of all(":is(main, [data-testid=stSidebarUserContent]) *, main")) {
        const clips = getComputedStyle(each).overflowX !== "visible" && each.scrollWidth > each.clientWidth + 2;
        if (!each.closest(exempt) && (clips || box(each).right > innerWidth + 1))
            found.push(`${name(each)} is cut off`);
    }
    return [...new Set(found)];
}"""
_CONTROLS = """() => {
    const kinds = "Button DownloadButton Popover Selectbox MultiSelect ButtonGroup Radio Checkbox Slider NumberInput "
        + "TextInput TextArea FileUploader Expander Tabs";
    return [...document.querySelectorAll(kinds.split(" ").map(kind => `[data-testid="st${kind}"]`).join())]
        .filter(each => each.checkVisibility())
        .map(each => each.querySelector('[data-testid="stMarkdownContainer"]').textContent);
}"""


def controls(page: Page) -> list[str]:
    """The label of each button, list, field and panel that the page shows."""
    return page.evaluate(_CONTROLS)


def faults(page: Page) -> list[str]:
    """A sentence for each text that is cut off, and for each pair of a chart's texts that overlap."""
    settle(page)
    page.wait_for_function(_RESIZED)
    settle(page)
    return page.evaluate(_FAULTS)


def swipe_up(target: Locator, pixels: int = 150) -> None:
    """Put a finger on the middle of `target`, and draw it upwards."""
    box, session = target.bounding_box(), target.page.context.new_cdp_session(target.page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, moved in [("touchStart", 0), *(("touchMove", pixels * step / 6) for step in range(1, 7))]:
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - moved}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(target.page)
