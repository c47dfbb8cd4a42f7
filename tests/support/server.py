"""A ComfyUI server on loopback with the pack installed, and a client for it."""

import json
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import requests
import torch
import websocket

from scenemate.models.networks.weights import default_folders

from .comfyui import PYTHON, ROOT, comfyui_folder

PACK = "Scene Mate-0.1"  # a folder name with all that trips imports up


@dataclass
class Run:
    events: list = field(default_factory=list)
    previews: int = 0

    def of(self, kind):
        return [data for name, data in self.events if name == kind]

    @property
    def error(self):
        return "".join(data["exception_message"] for data in self.of("execution_error"))

    @property
    def executed(self):
        return [data["node"] for data in self.of("executing") if data["node"]]

    @property
    def notes(self):
        return self.shown("scenemate_notes")

    def shown(self, kind):
        return [one for data in self.of("executed") for one in (data["output"] or {}).get(kind, ())]


class Server:
    def __init__(self, base, port, flags=()):
        self.base, self.port, self.flags, self.address = base, port, flags, f"127.0.0.1:{port}"
        self.url, self.input, self.output = f"http://{self.address}", base / "input", base / "output"

    def start(self):
        command = [
            *(PYTHON, "main.py", "--listen", "127.0.0.1", "--port", str(self.port), "--disable-api-nodes"),
            *("--base-directory", str(self.base), "--database-url", "sqlite:///:memory:"),
            *("--preview-method", "latent2rgb", "--extra-model-paths-config", str(self.base / "paths.yaml")),
            *self.flags,
            *(() if torch.cuda.is_available() else ("--cpu",)),
        ]
        with (self.base / "log.txt").open("wb") as log:
            self.process = subprocess.Popen(command, cwd=comfyui_folder(), stdout=log, stderr=subprocess.STDOUT)
        deadline = time.monotonic() + 300
        while not _listening(self.port):
            assert self.process.poll() is None and time.monotonic() < deadline, (self.base / "log.txt").read_text()
            time.sleep(0.2)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def ask(self, question, **body):
        """One of the editors' routes."""
        return requests.post(f"{self.url}/api/scenemate/{question}", json=body, timeout=300)

    @cached_property
    def definitions(self):
        return requests.get(f"{self.url}/object_info", timeout=60).json()

    def attempt(self, graph, on_event=None, workflow=None):
        """Run a graph to its end, whatever that is."""
        client, run, saved = uuid.uuid4().hex, Run(), {"workflow": workflow or {}}
        with closing(websocket.create_connection(f"ws://{self.address}/ws?clientId={client}", timeout=300)) as stream:
            response = requests.post(
                f"{self.url}/prompt",
                json={
                    "prompt": graph,
                    "client_id": client,
                    "extra_data": {"extra_pnginfo": saved},
                },
                timeout=60,
            )
            assert response.ok and not response.json()["node_errors"], response.text
            while True:
                message = stream.recv()
                if isinstance(message, bytes):
                    run.previews += int.from_bytes(message[:4], "big") == 1
                    continue
                event = json.loads(message)
                run.events.append((event["type"], event["data"]))
                if on_event:
                    on_event(event["type"], event["data"])
                if event["type"] == "executing" and event["data"]["node"] is None and "prompt_id" in event["data"]:
                    return run

    def run(self, graph, workflow=None):
        run = self.attempt(graph, workflow=workflow)
        assert run.of("execution_success"), run.error + "".join(run.of("execution_error")[0]["traceback"][-3:])
        return run

    def network_loads(self):
        """How often the host has loaded one of the pack's own networks."""
        return (self.base / "log.txt").read_bytes().count(b"Requested to load SceneMateNetwork")

    def wait_until_idle(self):
        while requests.get(f"{self.url}/prompt", timeout=60).json()["exec_info"]["queue_remaining"]:
            time.sleep(0.05)

    def interrupt(self):
        requests.post(f"{self.url}/interrupt", json={}, timeout=60)

    def give(self, graph, value):
        """A link that carries any value into the graph."""
        name = uuid.uuid4().hex
        torch.save(value, self.input / f"{name}.pt")
        return graph.add("ProbeGive", name=name)[0]

    def values(self, graph, *links):
        """Run the graph and return what those links carried; for a link with a list, its items."""
        names = [uuid.uuid4().hex for _ in links]
        probes = {
            name: {"class_type": "ProbeTake", "inputs": {"value": link, "name": name}}
            for name, link in zip(names, links, strict=True)
        }
        self.run(graph | probes)
        values = [self.taken(name) for name in names]
        return [items[0] if len(items) == 1 else items for items in values]

    def error(self, graph, link):
        """The message that the graph fails with."""
        return self.attempt(graph.ending_in(link)).error

    def taken(self, name):
        return torch.load(self.output / f"{name}.pt", weights_only=False)


@contextmanager
def serve(base, *flags):
    """Start ComfyUI with `base` as its base directory."""
    sources = shutil.ignore_patterns(".*", "tests", "benchmarks", "build", "venv", "*.egg-info")
    shutil.copytree(ROOT, base / "custom_nodes" / PACK, ignore=sources, dirs_exist_ok=True)
    shutil.copytree(Path(__file__).with_name("probes"), base / "custom_nodes" / "probes", dirs_exist_ok=True)
    for name in ("input", "output", "shoot"):
        (base / name).mkdir(exist_ok=True)
    folders = {"scenemate": "\n".join(map(str, default_folders())), "scenemate_photos": str(base / "shoot")}
    (base / "paths.yaml").write_text(json.dumps({"tests": folders}))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        server = Server(base, free.getsockname()[1], flags)
    try:
        server.start()
        yield server
    finally:
        server.stop()


def serve_small_models(base):
    """Start ComfyUI with small models under the official names."""
    script = Path(__file__).with_name("probes") / "small.py"
    subprocess.run([PYTHON, script, comfyui_folder(), base / "models"], check=True)
    return serve(base)


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
