"""Headless Chromium and Firefox, with the same few methods. They open files and resolve no host."""

import json
import os
import select
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-back-forward-cache",
    "--remote-debugging-pipe",
]
# Chromium reads commands from descriptor 3 and answers on 4.
_WITH_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
_PATIENCE_SECONDS = 120
_PREFERENCES = {
    "marionette.port": 0,  # any free one, which Firefox writes into the profile
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "browser.sessionhistory.max_total_viewers": 0,  # Going back loads the page again.
    "ui.useOverlayScrollbars": 1,  # as a phone has
    # The rest only save time.
    "fission.autostart": False,
    "dom.ipc.processCount": 1,
    "layout.frame_rate": 4,
    "ui.prefersReducedMotion": 1,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "places.history.enabled": False,
    "extensions.webextensions.remote": False,
    "network.process.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Chromium:
    """Driven over a pair of pipes."""

    def __init__(self, process):
        self._process, self._unread, self._sent, self._session = process, b"", 0, {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def _next(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], _PATIENCE_SECONDS)[0], "no answer"
            block = self._process.stdout.read(1 << 16)
            assert block, "Chromium has stopped"
            self._unread += block
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self._sent += 1
        command = {"id": self._sent, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._next()).get("id") != self._sent:
            pass
        assert "error" not in message, message
        return message["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, *, width=1280, scheme="light", scripts=True):
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=900,
            deviceScaleFactor=1,
            mobile=width < 600,
        )
        self.call(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": scheme}],
        )
        self._load("Page.navigate", url=path.as_uri())

    def leave_and_return(self, elsewhere):
        self._load("Page.navigate", url=elsewhere.as_uri())
        self._load("Runtime.evaluate", expression="history.back()")

    def as_printed(self):
        self.call("Emulation.setEmulatedMedia", media="print")

    def type(self, text):
        self.call("Input.insertText", text=text)

    def spoken(self, selector):
        """The role and the name that a screen reader is given."""
        found = self.call("Runtime.evaluate", expression=f"document.querySelector({selector!r})")
        tree = self.call(
            "Accessibility.getPartialAXTree",
            objectId=found["result"]["objectId"],
            fetchRelatives=False,
        )
        return tuple(tree["nodes"][0][key]["value"] for key in ("role", "name"))

    def _load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not self.heard("Page.loadEventFired"):
            self._next()

    def run(self, script):
        result = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")


@contextmanager
def chromium(program, profile):
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [program, *_FLAGS, *["--no-sandbox"] * as_root, f"--user-data-dir={profile}"]
    with subprocess.Popen(
        ["sh", "-c", _WITH_PIPES, "sh", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
    ) as process:
        try:
            yield Chromium(process)
        finally:
            process.terminate()


class Firefox:
    """Driven by Marionette. Its window cannot be as narrow as a phone, so a page is in a frame."""

    def __init__(self, stream, folder):
        self._stream, self._frame = stream, folder / "frame.html"
        self._next()
        self.call("NewSession")

    def _next(self):
        size = b"".join(
            iter(lambda: self._stream.read(1) or pytest.fail("Firefox has stopped"), b":")
        )
        return json.loads(self._stream.read(int(size)))

    def call(self, method, **params):
        command = json.dumps([0, 0, f"WebDriver:{method}", params]).encode()
        self._stream.write(b"%d:%s" % (len(command), command))
        self._stream.flush()
        *_, error, result = self._next()
        assert error is None, error
        return result

    def open(self, path, *, width=1280, scheme="light", scripts=True):
        self._frame.write_text(
            f'<body style="color-scheme:{scheme}"><iframe src="{path.as_uri()}" '
            f'width="{width}" height="600" {"" if scripts else "sandbox"}></iframe>'
        )
        self.call("Navigate", url=self._frame.as_uri())
        self.call("SwitchToFrame", id=0)

    def leave_and_return(self, elsewhere):
        self.call("Navigate", url=elsewhere.as_uri())
        self.call("Back")
        self.call("SwitchToFrame", id=0)

    def as_printed(self):
        """It cannot emulate a printer, so the style sheet's two media change places."""
        self.run("""for (const { media } of document.styleSheets[0].cssRules) if (media) {
            media.mediaText = media.mediaText.replace(
                /screen|print/, (kind) => (kind == "print" ? "screen" : "print")) }""")

    def _element(self, script):
        return next(iter(self.run(script).values()))

    def type(self, text):
        self.run("document.activeElement.value = ''")
        self.call("ElementSendKeys", id=self._element("document.activeElement"), text=text)

    def spoken(self, selector):
        element = self._element(f"document.querySelector({selector!r})")
        return tuple(
            self.call(f"GetComputed{key}", id=element)["value"] for key in ("Role", "Label")
        )

    def run(self, script):
        return self.call(
            "ExecuteScript", script="return eval(arguments[0])", args=[script], sandbox="default"
        )["value"]


@contextmanager
def firefox(program, profile):
    lines = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});"
        for name, value in _PREFERENCES.items()
    )
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}, **quiet) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + _PATIENCE_SECONDS
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, (
                    "Firefox did not start"
                )
                time.sleep(0.1)
            address = ("127.0.0.1", int(port.read_text()))
            with (
                socket.create_connection(address, _PATIENCE_SECONDS) as link,
                link.makefile("rwb") as stream,
            ):
                yield Firefox(stream, profile)
        finally:
            process.terminate()
