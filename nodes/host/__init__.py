"""What the nodes need of ComfyUI: sockets, folders, routes, the graph, and ways to tell the artist things."""
