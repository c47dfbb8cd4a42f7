// Box Mask, on both canvases: drag on the picture to draw the box, inside it to move it, at a corner to resize it.
import { app } from "../../scripts/app.js";
import { api } from "../../scripts/api.js";
import { after } from "./hooks.js";

const FIELDS = ["x", "y", "width", "height"];
const GRIP = 12; // screen pixels
const SHOWN = 1024; // the picture's longest side
const HEIGHT = 240; // the least that the picture takes of the node
const SVG = "http://www.w3.org/2000/svg";

const refreshers = new WeakMap();

const viewUrl = ({ filename, subfolder = "", type }) => api.apiURL(`/view?${new URLSearchParams({ filename, subfolder, type })}`);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// The picture that the box is on: a Load Image's own, also through nodes that keep its size; or else the last run's.
function pictureOf(node, lastRun) {
  let source = node.getInputNode(0);
  const passed = new Set(); // the frontend lets links form a loop
  while (["SceneMateInsert", "SceneMateRemove", "Reroute"].includes(source?.type) && !passed.has(source)) {
    passed.add(source);
    source = source.getInputNode(Math.max(source.findInputSlot("scene"), 0));
  }
  if (source?.type !== "LoadImage") return lastRun;
  const file = app.nodeOutputs[source.graph.isRootGraph ? source.id : `${source.graph.id}:${source.id}`]?.images?.[0];
  return file ? { url: viewUrl(file) } : lastRun;
}

// No event tells a node that a picture upstream has changed, but the frontend then redraws the canvas, under Nodes 2.0 too.
export function followPictures() {
  after(app.canvas, "onDrawForeground", () => app.canvas.graph.nodes.forEach((node) => refreshers.get(node)?.()));
}

export function addPicture(node) {
  const widget = node.widgets.find((one) => one.name === "box");
  const svg = document.createElementNS(SVG, "svg");
  const [image, rect] = ["image", "rect"].map((name) => svg.appendChild(document.createElementNS(SVG, name)));
  const hint = Object.assign(document.createElement("div"), { textContent: "Load a scene, or run once, to draw here." });
  const element = document.createElement("div");
  element.className = "scenemate-box";
  element.append(hint, svg);
  element.style.cssText = `position: relative; min-height: ${HEIGHT - 20}px`; // the classic canvas adds a margin
  hint.style.cssText = "position: absolute; font: 11px sans-serif; color: var(--descrip-text)";
  svg.style.cssText = "position: absolute; width: 100%; height: 100%; cursor: crosshair; touch-action: none";
  rect.style.cssText = "fill: #4af3; stroke: #4af; stroke-width: 2px; vector-effect: non-scaling-stroke; cursor: move";
  let size, url, lastRun, drag;

  async function refresh() {
    for (const field of FIELDS) rect.setAttribute(field, widget.value[field]);
    const picture = pictureOf(node, lastRun);
    if (!picture || picture.url === url) return;
    url = picture.url;
    const loaded = Object.assign(new Image(), { src: url });
    if (!(await loaded.decode().then(() => url === picture.url, () => false))) return;
    size = picture.size ?? [loaded.naturalWidth, loaded.naturalHeight];
    svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    // A 24 MP picture would slow every redraw of the page.
    const scale = Math.min(SHOWN / Math.max(...size), 1);
    const canvas = Object.assign(document.createElement("canvas"), { width: Math.ceil(size[0] * scale), height: Math.ceil(size[1] * scale) });
    canvas.getContext("2d").drawImage(loaded, 0, 0, canvas.width, canvas.height);
    for (const [name, value] of Object.entries({ href: canvas.toDataURL(), width: size[0], height: size[1] })) image.setAttribute(name, value);
    hint.hidden = true;
  }

  const pointOf = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());

  svg.addEventListener("pointerdown", (event) => {
    if (!size || event.button) return;
    const { x, y, width, height } = widget.value;
    const [point, grip] = [pointOf(event), GRIP / svg.getScreenCTM().a];
    const opposite = (at, low, high) => (Math.abs(at - high) < grip ? low : Math.abs(at - low) < grip ? high : null);
    const corner = { x: opposite(point.x, x, x + width), y: opposite(point.y, y, y + height) };
    if (corner.x !== null && corner.y !== null) drag = { anchor: corner };
    else drag = event.target === rect ? { offset: [x - point.x, y - point.y] } : { anchor: point };
    app.canvas.emitBeforeChange(); // the whole drag is one step of undo
    svg.setPointerCapture(event.pointerId);
    event.stopPropagation();
  });
  svg.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const point = pointOf(event);
    const [[x, width], [y, height]] = ["x", "y"].map((axis, index) => {
      const length = widget.value[FIELDS[index + 2]];
      if (drag.offset) return [Math.round(clamp(point[axis] + drag.offset[index], 0, Math.max(size[index] - length, 0))), length];
      const ends = [point[axis], drag.anchor[axis]].map((end) => Math.round(clamp(end, 0, size[index])));
      return [Math.min(...ends), Math.abs(ends[0] - ends[1])];
    });
    if (!width || !height) return;
    widget.value = { x, y, width, height };
    widget.callback?.(widget.value);
    node.setDirtyCanvas(true);
  });
  svg.addEventListener("lostpointercapture", () => {
    drag = null;
    app.canvas.emitAfterChange();
  });

  const options = { serialize: false, hideInPanel: true, hideOnZoom: false, getMinHeight: () => HEIGHT };
  node.addDOMWidget("picture", "scenemate_box", element, options).serialize = false;
  // In this row the classic canvas would say that the widget needs Nodes 2.0, though its four numbers follow.
  // A `draw` or a `computeSize` of its own would take those numbers away under Nodes 2.0.
  widget.drawWidget = (context, { width }) => {
    context.save();
    Object.assign(context, { fillStyle: LiteGraph.WIDGET_SECONDARY_TEXT_COLOR, textAlign: "center" });
    context.fillText("Type the box, or draw it on the picture.", width / 2, widget.y + widget.height * 0.7);
    context.restore();
  };
  refreshers.set(node, refresh);
  after(widget, "callback", refresh);
  after(node, "onExecuted", (output) => {
    const picture = output?.scenemate_picture?.[0];
    if (picture) lastRun = { url: viewUrl(picture), size: picture.size };
    refresh();
  });
}
