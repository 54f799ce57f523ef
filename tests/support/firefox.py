"""A minimal WebDriver BiDi client for Firefox, with the part of Playwright's API that tests use.

Playwright 1.66 cannot drive Firefox ESR 153, which lacks `emulation.setMediaFeaturesOverride`.
"""

import json
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from types import SimpleNamespace

# Without DNS or a proxy, Firefox's background services cannot open a connection.
OFFLINE_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "app.shield.optoutstudies.enabled": False,
    "nimbus.rollouts.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
RECORDED_EVENTS = [
    "log.entryAdded",
    "network.beforeRequestSent",
    "browsingContext.userPromptOpened",
]
RESPONSE_TIMEOUT_SECONDS = 120
KEY_CODE_POINTS = {
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Escape": "\ue00c",
    "Space": " ",
    "PageUp": "\ue00e",
    "PageDown": "\ue00f",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}


@contextmanager
def launch_firefox(executable_path):
    """Start Firefox with a temporary profile, and yield a `Session`."""
    from websockets.sync.client import connect

    with TemporaryDirectory(ignore_cleanup_errors=True) as profile_directory:
        Path(profile_directory, "user.js").write_text(
            "".join(
                f'user_pref("{name}", {json.dumps(value)});\n'
                for name, value in OFFLINE_PREFERENCES.items()
            )
        )
        options = ["--headless", "--no-remote", "--remote-debugging-port=0"]
        command = [executable_path, *options, "--profile", profile_directory]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                banner = next(line for line in process.stderr if "BiDi listening on" in line)
                # Drain the pipe, or Firefox blocks when it is full.
                Thread(target=process.stderr.read, daemon=True).start()
                with connect(f"{banner.split()[-1]}/session", proxy=None, max_size=None) as socket:
                    yield Session(socket)
            finally:
                process.terminate()


class Session:
    def __init__(self, socket):
        self.events = []
        self._socket, self._command_ids = socket, count()
        self.send_command("session.new", capabilities={})

    def send_command(self, method, **params):
        """Return the command's result. Events that arrive before it are appended to `events`."""
        command = {"id": next(self._command_ids), "method": method, "params": params}
        self._socket.send(json.dumps(command))
        while True:
            message = json.loads(self._socket.recv(RESPONSE_TIMEOUT_SECONDS))
            if message["type"] != "event":
                assert message["type"] == "success", message
                return message["result"]
            self.events.append(message)


class FirefoxTab:
    """Unlike Playwright's methods, these do not wait for an element to appear."""

    def __init__(self, session, viewport):
        self.keyboard = SimpleNamespace(press=self._press_key)
        self._session = session
        self._context = session.send_command("browsingContext.create", type="tab")["context"]
        session.send_command("session.subscribe", events=RECORDED_EVENTS, contexts=[self._context])
        self._send_command("browsingContext.setViewport", viewport=viewport)

    def close(self):
        self._send_command("browsingContext.close")

    def add_init_script(self, script):
        self._session.send_command(
            "script.addPreloadScript",
            functionDeclaration=f"() => {{ {script} }}",
            contexts=[self._context],
        )

    def goto(self, url):
        self._send_command("browsingContext.navigate", url=url, wait="complete")

    def reload(self):
        self._send_command("browsingContext.reload", wait="complete")

    def evaluate(self, expression, argument=None):
        """Return the JSON value of `expression`. If it is a function, call it with `argument`."""
        result = self._evaluate_remotely(
            f"""(async () => {{
                const value = ({expression});
                const result = typeof value === "function" ? value({json.dumps(argument)}) : value;
                return JSON.stringify((await result) ?? null);
            }})()"""
        )
        return json.loads(result["value"])

    def inner_text(self, selector):
        return self._apply_to_element(selector, "(element) => element.innerText")

    def input_value(self, selector):
        return self._apply_to_element(selector, "(element) => element.value")

    def is_visible(self, selector):
        return self._apply_to_element(selector, "(element) => Boolean(element?.checkVisibility())")

    def focus(self, selector):
        self._apply_to_element(selector, "(element) => element.focus()")

    def fill(self, selector, text):
        assert self.is_visible(selector), selector
        self._apply_to_element(
            selector,
            f"""(element) => {{
                element.value = {json.dumps(text)};
                element.dispatchEvent(new Event("input"));
            }}""",
        )

    def set_input_files(self, selector, paths):
        element = self._find_element(selector)
        self._send_command("input.setFiles", element=element, files=list(map(str, paths)))

    def click(self, selector, click_count=1):
        self._apply_to_element(selector, "(element) => element.scrollIntoView({block: 'nearest'})")
        origin = {"type": "element", "element": self._find_element(selector)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        click = [{"type": action, "button": 0} for action in ("pointerDown", "pointerUp")]
        self._perform_actions("pointer", [move, *click * click_count])

    def _press_key(self, key):
        value = KEY_CODE_POINTS[key]
        self._perform_actions("key", [{"type": t, "value": value} for t in ("keyDown", "keyUp")])

    def _perform_actions(self, source_type, actions):
        source = {"type": source_type, "id": source_type, "actions": actions}
        self._send_command("input.performActions", actions=[source])

    def _find_element(self, selector):
        node = self._evaluate_remotely(f"document.querySelector({json.dumps(selector)})")
        return {"sharedId": node["sharedId"]}

    def _apply_to_element(self, selector, function):
        return self.evaluate(f"({function})(document.querySelector({json.dumps(selector)}))")

    def _evaluate_remotely(self, expression):
        target = {"context": self._context}
        response = self._session.send_command(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert response["type"] == "success", response["exceptionDetails"]["text"]
        return response["result"]

    def _send_command(self, method, **params):
        return self._session.send_command(method, context=self._context, **params)
