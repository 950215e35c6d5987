import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.commands import refusal
from tests.tiny_models import clip_folder

pytestmark = pytest.mark.desktop


def test_the_hub_is_asked_however_long_its_timeout_is_set(tmp_path):
    asked = []

    class EmptyHub(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    clips = clip_folder(tmp_path / "clips", ["nod", "run"], 1)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(EmptyHub, directory=clips)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_ETAG_TIMEOUT": str(10**9),
        }
        line = refusal("owcl-train", clips, "--out", tmp_path / "a.pt", env=os.environ | hub)
        server.shutdown()
    assert "cannot load the backbone" in line
    assert any("mobilenetv4" in path for path in asked)
