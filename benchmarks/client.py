"""A visitor without a browser, speaking Streamlit's websocket protocol."""

import re
import time
import uuid

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect


class Client:
    def __init__(self, server):
        self.server, self.elements, self.errors = server, [], []
        self.page = self.query = self.session = self.script = ""
        self.polling = None  # the part of the page that a browser would ask for again, and when
        self.http = requests.Session()
        self.socket = None

    def open(self, page, query=""):
        self.page, self.query = page, query
        return self.run()

    def join(self, page, code, name=""):
        began, url = time.perf_counter(), self.server.url
        self.http.get(f"{url}/{page}", timeout=60)
        self.http.post(f"{url}/door", {"code": code, "name": name}, timeout=60)
        cookies = "; ".join(f"{each.name}={each.value}" for each in self.http.cookies)
        self.socket = connect(
            f"ws://127.0.0.1:{self.server.port}/_stcore/stream",
            additional_headers={"Cookie": cookies},
            max_size=None,
            open_timeout=60,
        )
        self.open(page)
        return time.perf_counter() - began

    def poll_until(self, condition):
        """As a browser does while the page stays open."""
        while not condition():
            time.sleep(self.polling.interval)
            self.run(fragment=self.polling.fragment_id)

    def run(self, *widgets, fragment=""):
        """Seconds until the page, or one fragment of it, has been sent whole."""
        request = BackMsg()
        request.rerun_script.fragment_id = fragment
        request.rerun_script.page_script_hash = self.script if fragment else ""
        request.rerun_script.page_name, request.rerun_script.query_string = self.page, self.query
        request.rerun_script.widget_states.widgets.extend(widgets)
        began = time.perf_counter()
        self.socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(self.socket.recv(timeout=180))
            kind = message.WhichOneof("type")
            if kind == "new_session":
                self.session, self.elements = message.new_session.initialize.session_id, []
            elif kind == "navigation":
                self.script = message.navigation.page_script_hash
            elif kind == "auto_rerun":
                self.polling = message.auto_rerun
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "delta" and message.delta.HasField("new_element"):
                self.elements.append(element := message.delta.new_element)
                if element.HasField("exception") or element.alert.format == element.alert.ERROR:
                    self.errors.append(str(element))
            elif (
                kind == "script_finished"
                and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                return time.perf_counter() - began

    def widget(self, kind, label, **value):
        found = (getattr(element, kind) for element in self.elements if element.HasField(kind))
        return WidgetState(id=next(each.id for each in found if each.label == label), **value)

    def button(self, label):
        return self.widget("button", label, trigger_value=True)

    def upload(self, label, name, content):
        file_id = str(uuid.uuid4())
        self.http.put(
            f"{self.server.url}/_stcore/upload_file/{self.session}/{file_id}",
            files={"file": (name, content)},
            timeout=120,
        ).raise_for_status()
        state = self.widget("file_uploader", label)
        state.file_uploader_state_value.uploaded_file_info.add(name=name, file_id=file_id)
        return state

    def text(self):
        written = " ".join(e.html.body + e.markdown.body for e in self.elements)
        return re.sub(r"<[^>]*>|[\\*\u2060]", "", written)
