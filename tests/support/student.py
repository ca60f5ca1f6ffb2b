"""One browser connection without the browser: it sends and reads what Streamlit's page would, but draws nothing."""

import time
from collections.abc import Sequence

import requests
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

PATIENCE = 300


def new_visitor(url: str) -> str:
    """The Cookie header of a browser that has opened `url` for the first time."""
    with requests.Session() as browser:
        browser.trust_env = False
        browser.get(url, timeout=PATIENCE).raise_for_status()
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in browser.cookies)


class Tab:
    """The Compare page in one tab. Use it in a `with` statement."""

    def __init__(self, url: str, cookies: str, query: str = "") -> None:
        self.query = query
        self.errors: list[str] = []
        self.charts = 0
        self._widgets: dict[str, tuple[str, str]] = {}  # By label: the widget's id, and its fragment's.
        self._chosen: dict[str, WidgetState] = {}
        self._polling: tuple[float, str] | None = None
        self._connecting = connect(
            f"{url.replace('http', 'ws', 1)}/_stcore/stream",
            subprotocols=["streamlit"],
            additional_headers={"Cookie": cookies},
            open_timeout=PATIENCE,
            ping_interval=None,
            max_size=None,
            proxy=None,
        )

    def __enter__(self) -> Tab:
        self._socket = self._connecting.__enter__()
        self._run()
        return self

    def __exit__(self, *error: object) -> None:
        self._connecting.__exit__(*error)

    def choose(self, label: str, values: Sequence[object]) -> None:
        widget, fragment = self._widgets[label]
        self._chosen[widget] = WidgetState(id=widget, string_array_value={"data": map(str, values)})
        self._run(fragment)

    def press(self, label: str) -> None:
        widget, fragment = self._widgets[label]
        self._run(fragment, WidgetState(id=widget, trigger_value=True))

    def wait_until_finished(self) -> None:
        """Poll as often as the page asks to, for as long as it does."""
        deadline = time.monotonic() + PATIENCE
        while self._polling:
            if time.monotonic() > deadline:
                raise TimeoutError("The comparison did not finish.")
            time.sleep(self._polling[0])
            self._run(self._polling[1])

    def _run(self, fragment: str = "", *pressed: WidgetState) -> None:
        widgets = {"widgets": [*self._chosen.values(), *pressed]}
        state = ClientState(query_string=self.query, fragment_id=fragment, widget_states=widgets)
        self._socket.send(BackMsg(rerun_script=state).SerializeToString())
        while True:
            message = ForwardMsg.FromString(self._socket.recv(PATIENCE))
            match message.WhichOneof("type"):
                case "page_config_changed":  # The first thing that a run of the whole page sends.
                    self.charts, self._polling = 0, None
                case "page_info_changed":
                    self.query = message.page_info_changed.query_string
                case "auto_rerun":
                    self._polling = message.auto_rerun.interval, message.auto_rerun.fragment_id
                case "delta":
                    self._note(message)
                case "script_finished" if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    return

    def _note(self, message: ForwardMsg) -> None:
        element = message.delta.new_element
        match kind := element.WhichOneof("type"):
            case "multiselect" | "button" | "button_group":
                widget = getattr(element, kind)
                self._widgets[widget.label] = widget.id, message.delta.fragment_id
            case "plotly_chart":
                self.charts += 1
            case "exception":
                self.errors.append(element.exception.message)
            case "alert" if element.alert.format == Alert.ERROR:
                self.errors.append(element.alert.body)
