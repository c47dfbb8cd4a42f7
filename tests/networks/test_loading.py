"""The pack's own models are downloaded once, from a hub that the test runs, and read from disk once."""

import hashlib
import os
import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch

from scenemate.models.errors import MissingModelError
from scenemate.models.networks import Networks
from scenemate.models.networks.devices import default_device
from scenemate.models.networks.download import PAUSE, Release
from scenemate.models.networks.weights import find_weights

WEIGHTS = bytes(range(250)) * 4000
RELEASE = Release("maker/net", "abc123", {"model.safetensors": hashlib.sha256(WEIGHTS).hexdigest()})


@pytest.fixture
def hub(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body)))
            self.end_headers()
            self.wfile.write(server.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.body = [], 200, WEIGHTS
        address = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/{{revision}}/{{filename}}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_the_pinned_revision_is_downloaded_once_with_its_progress(hub, tmp_path):
    seen = []
    for _ in range(2):
        folder = find_weights(RELEASE, [tmp_path], lambda _: nullcontext(lambda *step: seen.append(step)))
    assert (folder / "model.safetensors").read_bytes() == WEIGHTS
    assert hub.asked == ["/maker/net/abc123/model.safetensors"]
    assert len(seen) > 10 and seen == sorted(seen) and seen[-1] == (1000, 1000)


def test_a_cancelled_download_leaves_nothing_and_is_no_failure(hub, tmp_path):
    def cancel(done, total):
        raise RuntimeError("cancelled")

    with pytest.raises(RuntimeError, match="cancelled"):
        find_weights(RELEASE, [tmp_path], lambda _: nullcontext(cancel))
    assert not list((tmp_path / "net").iterdir())
    assert (find_weights(RELEASE, [tmp_path]) / "model.safetensors").is_file()


@pytest.mark.parametrize(
    ("status", "body", "cause"), [(503, b"", "HTTPError"), (200, WEIGHTS[:-1], "damaged")], ids=["refused", "damaged"]
)
def test_a_failed_download_is_not_tried_again_for_a_while(hub, tmp_path, status, body, cause):
    hub.status, hub.body = status, body
    for _ in range(2):
        with pytest.raises(MissingModelError, match=f"{cause}.*10 minutes"):
            find_weights(RELEASE, [tmp_path])
        hub.status, hub.body = 200, WEIGHTS
    (marker,) = (tmp_path / "net").iterdir()
    assert len(hub.asked) == 1
    os.utime(marker, (0, marker.stat().st_mtime - PAUSE))
    assert [file.name for file in find_weights(RELEASE, [tmp_path]).iterdir()] == ["model.safetensors"]


def test_new_networks_read_no_weights_that_others_have_read(networks, monkeypatch):
    picture = np.full((28, 28, 3), 90, np.uint8)
    first = networks.features(picture, 2)
    monkeypatch.setattr("scenemate.models.networks.networks.load_own", lambda *_, **__: pytest.fail("read again"))
    assert torch.equal(Networks().features(picture, 2), first)


@pytest.mark.parametrize("present", ["cuda", "xpu", "mps", "cpu"])
def test_whichever_accelerator_there_is_gets_the_work(present, monkeypatch):
    for name, backend in {"cuda": torch.cuda, "xpu": torch.xpu, "mps": torch.backends.mps}.items():
        monkeypatch.setattr(backend, "is_available", lambda name=name: name == present)
    assert default_device().type == present
