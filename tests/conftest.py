import os
import tempfile

import pytest
import torch
from hypothesis import settings

from scenemate.models.networks import Networks
from scenemate.models.networks.weights import DETECTOR, ENCODER, OUTLINER, default_folders, find_weights
from support.downloads import YUNET, fetch_yunet
from support.frontend import CHROMIUM, chromium
from support.photos import DATA
from support.server import serve_small_models
from support.workflows import workflow_runner

# Two workers run side by side, and their ComfyUI servers and subprocesses with them.
if workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):
    threads = max((os.cpu_count() or 1) // int(workers), 1)
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    torch.set_num_threads(threads)

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # read as Ray is imported; it keeps Ray on loopback
os.environ["SCENEMATE_MODELS"] = os.pathsep.join(map(str, dict.fromkeys([*default_folders(), YUNET.parent])))
CACHE = tempfile.TemporaryDirectory(prefix="scenemate-", ignore_cleanup_errors=True)
os.environ["SCENEMATE_CACHE"] = CACHE.name  # what an earlier run or the user left must not answer for the code
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of test photos, for measurements of quality alone."""
    if not DATA:
        pytest.skip("this measures quality on the photos in SCENEMATE_TEST_DATA (see docs/testing.md)")
    return DATA


@pytest.fixture(scope="session")
def networks():
    """DINOv2, SAM, DETR and YuNet with their real weights."""
    fetch_yunet()
    for repository in (ENCODER, OUTLINER, DETECTOR):
        find_weights(repository, default_folders())
    return Networks()


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """A running ComfyUI with small models under the official names."""
    with serve_small_models(tmp_path_factory.mktemp("comfyui")) as server:
        yield server


@pytest.fixture(scope="session")
def result_of(host, networks):
    """Runs a workflow file once, with small models for the large, and gives its graph and its first picture."""
    return workflow_runner(host)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with chromium() as browser:
        yield browser


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items[:] = [one for one in items if not (views := one.get_closest_marker("views")) or one.callspec.id in views.args]
    for item in items:
        for name in {"host", "browser"}.intersection(item.fixturenames):
            item.add_marker(name)
