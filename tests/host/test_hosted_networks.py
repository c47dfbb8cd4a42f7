"""ComfyUI holds the pack's own networks."""

import requests

from support.graphs import Graph
from support.photos import backdrop
from support.trials import batch


def test_a_network_stays_loaded_between_runs_until_the_host_evicts_it(host, networks):
    def loads_to_embed():
        before, graph = host.network_loads(), Graph()
        (output,) = host.values(graph, graph.add("SceneMateEmbed", image=host.give(graph, batch(backdrop())))[0])
        return host.network_loads() - before, output["image_embeds"].tolist()

    _, vectors = loads_to_embed()
    assert loads_to_embed() == (0, vectors)
    requests.post(f"{host.url}/free", json={"unload_models": True}, timeout=60)
    later = [loads_to_embed() for _ in range(2)]  # the host evicts before the first of these, or after it
    assert sorted(later) == [(0, vectors), (1, vectors)]
