// What the browser tests ask of ComfyUI's page. It measures what is drawn, and calls none of the pack's own scripts.
// A box is [x, y, width, height] in the graph's units.
(() => {
  const BARS = [80, 110, 20, 20]; // screen pixels that the frontend's own bars cover: left, top, right, bottom
  const MARGIN = [20, 60, 20, 10]; // around a node, for its group's title

  const node = (type) => app.canvas.graph.findNodesByType(type)[0];
  const widget = (type, name) => node(type)?.widgets.find((one) => one.name === name);
  const elementOf = (node) => document.querySelector(`.lg-node[data-node-id="${node.id}"]`);
  const drawn = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));

  async function load(workflow) {
    app.nodeOutputs = {}; // a node would show the picture of the last one in this tab that had its id
    await app.loadGraphData(workflow, true, true, app.extensionManager.workflow.activeWorkflow);
  }

  function boxOf(element) {
    const [{ scale, offset }, origin] = [app.canvas.ds, app.canvas.canvas.getBoundingClientRect()];
    const { x, y, width, height } = element.getBoundingClientRect();
    return [(x - origin.x) / scale - offset[0], (y - origin.y) / scale - offset[1], width / scale, height / scale];
  }

  const frameOf = (node) => (elementOf(node) ? boxOf(elementOf(node)) : [...node.getBounding()]);

  function rowsOnCanvas(node) {
    const row = (name, y, height) => ({ name, box: [node.pos[0], node.pos[1] + y, node.size[0], height] });
    const sockets = [...node.inputs.filter((one) => !one.widget), ...node.outputs].map((one) => one.boundingRect);
    const ends = sockets.filter((box) => box[3]).map((box) => box[1] + box[3] - node.pos[1]);
    const drawn = (node.widgets ?? []).filter((one) => one.last_y !== undefined);
    return [
      row("sockets", 0, Math.max(0, ...ends)),
      ...drawn.map((one) => row(one.name, one.last_y, Math.max(one.computedHeight ?? 0, LiteGraph.NODE_WIDGET_HEIGHT))),
    ];
  }

  // A row may be lower than what it holds.
  const rowsInPage = (node) =>
    [...elementOf(node).querySelectorAll("[data-testid=node-widget], [data-part=socket-row]")].map((row, index) => {
      const [x, y, width, height] = boxOf(row);
      const name = row.dataset.widgetName ?? `row ${index}`;
      if (row.dataset.part === "socket-row") return { name, box: [x, y + height / 2, width, 0] }; // they interlock by design
      return { name, box: [x, y, width, Math.max(height, row.scrollHeight)] };
    });

  // Look at these nodes as closely as the window allows, and wait until they keep their sizes.
  async function view(nodes = app.graph.nodes) {
    const [left, top, right, bottom] = BARS;
    for (let before; ; ) {
      app.canvas.setDirty(true, true);
      await drawn();
      const edges = nodes.map(frameOf).map(([x, y, width, height]) => [x, y, x + width, y + height]);
      if (before && edges.flat().every((edge, index) => Math.abs(edge - before[index]) < 1)) return;
      before = edges.flat();
      const [x0, y0] = [0, 1].map((side) => Math.min(...edges.map((one) => one[side])) - MARGIN[side]);
      const [x1, y1] = [2, 3].map((side) => Math.max(...edges.map((one) => one[side])) + MARGIN[side]);
      const scale = Math.min((innerWidth - left - right) / (x1 - x0), (innerHeight - top - bottom) / (y1 - y0), 1);
      Object.assign(app.canvas.ds, { scale, offset: [left / scale - x0, top / scale - y0] });
    }
  }

  function layout() {
    // The canvas notes where it draws each widget.
    for (const one of app.graph.nodes.flatMap((node) => node.widgets ?? [])) one.last_y = undefined;
    app.canvas.draw(true, true);
    const rowsOf = LiteGraph.vueNodesMode ? rowsInPage : rowsOnCanvas;
    return app.graph.nodes.map((node) => ({ id: node.id, type: node.type, box: frameOf(node), rows: rowsOf(node) }));
  }

  // Where a widget of the classic canvas is on the screen.
  function middleOf(type, name) {
    const { pos, size } = node(type);
    return app.canvasPosToClientPos([pos[0] + size[0] / 2, pos[1] + widget(type, name).y + LiteGraph.NODE_WIDGET_HEIGHT / 2]);
  }

  const add = (type, pos) => app.graph.add(Object.assign(LiteGraph.createNode(type), { pos }));

  function set(type, values) {
    for (const [name, value] of Object.entries(values)) Object.assign(widget(type, name), { value }).callback?.(value);
    app.extensionManager.workflow.activeWorkflow.changeTracker.captureCanvasState();
  }

  function give(target, kind, files) {
    const transfer = new DataTransfer();
    for (const [name, type, bytes] of files) transfer.items.add(new File([Uint8Array.from(atob(bytes), (one) => one.charCodeAt(0))], name, { type }));
    const { x, y, width, height } = target.getBoundingClientRect();
    const [clientX, clientY] = target === app.canvasEl ? [90, 110] : [x + width / 2, y + height / 2];
    const about = { bubbles: true, cancelable: true, clientX, clientY, dataTransfer: transfer, clipboardData: transfer };
    target.dispatchEvent(kind === "drop" ? new DragEvent("drop", about) : new ClipboardEvent("paste", about));
  }

  const run = () =>
    new Promise((done) => {
      let saved = null;
      const ended = new AbortController();
      const on = (type, listener) => app.api.addEventListener(type, listener, { signal: ended.signal });
      on("executed", ({ detail }) => (saved = detail.output?.images?.find((one) => one.type === "output")?.filename ?? saved));
      for (const end of ["success", "error", "interrupted"]) on(`execution_${end}`, () => (ended.abort(), done(saved)));
      app.queuePrompt(0);
    });

  window.probe = { node, widget, load, view, layout, middleOf, add, set, give, run };
})();
