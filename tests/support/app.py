"""The dashboard's pages run without a browser, through Streamlit's AppTest, and ways to read what they show."""

import base64
import html
import json
import re

import numpy as np
from streamlit.testing.v1 import AppTest

from bossa_core import worker
from bossa_core.jobs import board
from bossa_core.results import store
from tests.support.server import CHECKOUT

_TEXT_ELEMENTS = ("title", "subheader", "markdown", "caption", "info", "success", "warning", "error")


def opened(page, **address):
    """The page after its first run. "" is Compare."""
    app = AppTest.from_file(CHECKOUT / "streamlit_app.py", default_timeout=120)
    if page:
        app.switch_page(f"pages/{page}.py")
    app.query_params.update(address)
    return app.run()


def named(widgets, label):
    """The widget with this label, or else the first whose label starts so."""
    return min((widget for widget in widgets if widget.label.startswith(label)), key=lambda w: w.label != label)


def press(app, label):
    return named(app.button, label).click().run()


def choose(app, label, value):
    """Pick a value in a list or a row of buttons."""
    return named([*app.selectbox, *app.button_group], label).set_value(value).run()


def add(app, label, *values):
    """Put values into a list of several, beside those that it holds."""
    box = named(app.multiselect, label)
    return box.set_value([*box.value, *values]).run()


def work(app):
    """Do what a worker would with every queued job, and run the page again."""
    for job in [job for lane in board.LANES for job in board.queue(lane)]:
        worker.attempt(job)
    return app.run()


def unescaped(markdown):
    return re.sub(r"\\(\W|_)", r"\1", markdown.replace(":red[]", ""))


def text(app):
    """Every heading, sentence, alert and expander's title on the page."""
    assert not app.exception
    marked = [each.value for kind in _TEXT_ELEMENTS for each in getattr(app, kind)]
    marked += [each.label for each in [*app.expander, *app.status]]
    return "\n".join([*map(unescaped, marked), *(each.value for each in app.text)])


def errors(app):
    assert not app.exception
    return " ".join(unescaped(error.value) for error in app.error)


def buttons(app):
    return {button.label for button in app.button}


def figure(app, label):
    return unescaped(named(app.metric, label).value)


def charts(app):
    """Each Plotly figure's data and layout, by its key."""
    assert not app.exception
    drawn = [each.proto for each in app.get("plotly_chart")]
    return {each.id.split("-", 2)[2]: json.loads(each.spec, object_hook=_unpacked) for each in drawn}


def _unpacked(fields):
    """Plotly sends an array as its bytes."""
    return np.frombuffer(base64.b64decode(fields["bdata"]), fields["dtype"]).tolist() if "bdata" in fields else fields


def rows_of(app, chart):
    """The labels of a chart's rows, without their markup."""
    return [re.sub("<.*?>", "", label) for label in charts(app)[chart]["layout"]["yaxis"]["ticktext"]]


def leaders(app):
    """The text of each row of the leaderboard, as its name with any tags, its score, its interval and its time."""
    rows = [each.value for each in app.html if each.value.startswith('<div class="leader')][1:]
    cells = r'"name">(.*?)</span><span class="scale">.*<b>(.*?)</b>.*?"faint">(.*?)<.*?"faint">(.*?)<'
    return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in re.search(cells, row).groups()] for row in rows]


def galleries(app):
    """For each gallery, the file name and the caption of every picture."""
    pictures = r'<figure title="(.*?)".*?<img .*?<figcaption.*?>(.*?)</figcaption>'
    found = [re.findall(pictures, each.value) for each in app.html if 'class="gallery"' in each.value]
    return [[tuple(map(html.unescape, picture)) for picture in gallery] for gallery in found]


def address(app):
    return {name: value if isinstance(value, str) else value[0] for name, value in app.query_params.items()}


def shown_sweep(app):
    return store.load_sweep(address(app)["sweep"])
