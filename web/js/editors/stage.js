// A picture to work on with the mouse or the keyboard. Everything on it is in the picture's own pixels.
import { app } from "../host/comfy.js";
import { holdRequests } from "../host/requests.js";
import { fetchInput, isFetching } from "../host/runs.js";
import { refreshAll } from "./editor.js";
import { button, html, set, svg, visible } from "./elements.js";

const SLIP = 5; // screen pixels that the mouse may move during a click
const MARGIN = 14; // around the picture, so that handles at its edge can be reached
const ZOOMS = [0.3, 16];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Stage {
  size;
  unit = 1; // picture pixels to one of the page's
  draft; // values that a drag or a held key has changed, and that the workflow does not have yet
  #zoom = 1;
  #centre;
  #pointer; // where the keyboard points
  #drag;

  // The editor may have `drag(start, handle)`, which gives a function from a point to a draft; `commit(draft)`;
  // `click(point, isRemoving, handle)`; `nudge(step)`, which gives a draft; and `key(key, pointer)`.
  constructor(editor, label, ...layers) {
    this.editor = editor;
    this.picture = svg("image", { class: "picture", preserveAspectRatio: "none" });
    this.cross = svg("path", { class: "cross", hidden: "" });
    this.svg = svg("svg", { tabindex: 0, role: "application", "aria-label": label }, this.picture, ...layers, this.cross);
    this.message = html("span");
    this.run = button("Run up to here", "Runs only the nodes before this one");
    this.cover = html("div", { className: "scenemate-cover" }, this.message, this.run);
    this.element = html("div", { className: "scenemate-stage" }, this.svg, this.cover);
    const on = (type, listener) => this.svg.addEventListener(type, (event) => this.size && listener.call(this, event), { passive: false });
    on("pointerdown", this.#press);
    on("pointermove", this.#move);
    on("pointerup", this.#release);
    on("lostpointercapture", () => this.#drag && this.#finish(false));
    on("wheel", this.#wheel);
    on("keydown", this.#key);
    on("keyup", (event) => !this.#drag && event.key !== "Shift" && this.#finish(true));
    on("blur", () => (this.draft || this.#drag) && this.#finish(!this.#drag));
    on("contextmenu", (event) => editor.click && (event.preventDefault(), event.stopPropagation()));
  }

  focus() {
    this.svg.focus({ preventScroll: true });
  }

  // Shows what `sceneAt` found for the node's input, or why there is no picture. Whether there is one.
  showScene({ scene, url, error, needsRun }, input) {
    this.run.onclick = () => fetchInput(this.editor.node, input, "image");
    const absent = needsRun ? "This picture is made by another node." : (error ?? "Reading the picture…");
    this.show(url && scene.size, url, absent);
    visible(this.run, needsRun);
    this.run.disabled = isFetching();
    return !!url;
  }

  show(size, url, absent = "") {
    if (String(size) !== String(this.size)) [this.#zoom, this.#centre, this.#pointer] = [1, size?.map((side) => side / 2), undefined];
    this.size = size;
    this.message.textContent = absent;
    visible(this.cover, !size);
    visible(this.run, false);
    this.svg.style.opacity = size ? 1 : 0;
    if (!size) return;
    set(this.picture, { href: url, width: size[0], height: size[1] });
    const room = [this.element.clientWidth, this.element.clientHeight];
    this.unit = Math.max(...size.map((side, axis) => side / Math.max(room[axis] - 2 * MARGIN, 1))) / this.#zoom;
    const sides = room.map((side) => side * this.unit);
    this.view = [...this.#centre.map((middle, axis) => middle - sides[axis] / 2), ...sides];
    set(this.svg, { viewBox: this.view.join(" ") });
    visible(this.cross, this.#pointer);
    const arm = 10 * this.unit;
    if (this.#pointer) set(this.cross, { d: `M${this.#pointer}m${-arm} 0h${2 * arm}m${-arm} ${-arm}v${2 * arm}` });
  }

  // Puts a round handle on a point, or as near to it as can be seen.
  pin(handle, point, radius = 5) {
    const [cx, cy] = point.map((at, axis) => clamp(at, this.view[axis] + 8 * this.unit, this.view[axis] + this.view[axis + 2] - 8 * this.unit));
    return set(handle, { cx, cy, r: radius * this.unit * (this.editor.isLarge ? 1.4 : 1) });
  }

  #pointOf({ clientX, clientY }) {
    const { x, y, width, height } = this.svg.getBoundingClientRect();
    return [(clientX - x) / width, (clientY - y) / height].map((share, axis) => this.view[axis] + share * this.view[axis + 2]);
  }

  #press(event) {
    const [start, handle] = [this.#pointOf(event), event.target.dataset.handle];
    if (event.button === 1 && !this.editor.isLarge) return;
    this.#drag = { start, handle, button: event.button, from: [event.clientX, event.clientY] };
    this.#pointer = undefined;
    holdRequests(true);
    this.svg.setPointerCapture(event.pointerId);
    this.focus();
    event.stopPropagation();
  }

  #move(event) {
    const drag = this.#drag;
    if (!drag || (!drag.hasMoved && Math.hypot(event.clientX - drag.from[0], event.clientY - drag.from[1]) <= SLIP)) return;
    if (!drag.hasMoved && !drag.button) drag.follow = this.editor.drag?.(drag.start, drag.handle);
    drag.hasMoved = true;
    const point = this.#pointOf(event);
    if (drag.button === 1) this.#centre = this.#centre.map((middle, axis) => middle + drag.start[axis] - point[axis]);
    else this.draft = drag.follow?.(point, event.shiftKey);
    this.editor.refresh(true);
  }

  #release(event) {
    const drag = this.#drag;
    if (drag && !drag.hasMoved && drag.button !== 1) this.#click(drag.start, drag.button === 2 || event.altKey, drag.handle);
    if (drag) this.#finish(true);
  }

  #click(point, isRemoving, handle) {
    if (point.every((at, axis) => at >= 0 && at < this.size[axis])) this.editor.click?.(point.map(Math.floor), isRemoving, handle);
  }

  #finish(isKept) {
    const draft = this.draft;
    this.draft = this.#drag = undefined;
    holdRequests(false);
    if (draft && isKept) this.editor.commit(draft);
    refreshAll();
  }

  #wheel(event) {
    if (!this.editor.isLarge) return LiteGraph.vueNodesMode || app.canvas.processMouseWheel(event);
    event.preventDefault();
    const [point, zoom] = [this.#pointOf(event), clamp(this.#zoom * 1.2 ** -Math.sign(event.deltaY), ...ZOOMS)];
    this.#centre = this.#centre.map((middle, axis) => clamp(point[axis] + ((middle - point[axis]) * this.#zoom) / zoom, 0, this.size[axis]));
    this.#zoom = zoom;
    this.editor.refresh(true);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || ["Tab", "Shift"].includes(event.key)) return;
    if (event.key === "Escape") return this.#drag && (event.stopPropagation(), this.#finish(false));
    event.preventDefault();
    const [arrow, longest] = [ARROWS[event.key], Math.max(...this.size)];
    const step = arrow?.map((sign) => sign * Math.ceil(longest / (event.shiftKey ? 50 : 1000)));
    const pointer = this.#pointer ?? this.size.map((side) => side / 2);
    const draft = step ? this.editor.nudge?.(step) : this.editor.key?.(event.key.toLowerCase(), pointer.map(Math.floor), event.shiftKey);
    if (draft) (this.draft = draft), holdRequests(true);
    else if (step) this.#pointer = pointer.map((at, axis) => clamp(at + step[axis], 0, this.size[axis] - 1));
    else if (event.key === "Enter" || event.key === " ") this.#click(pointer, event.shiftKey);
    else if (event.key.toLowerCase() === "l") this.editor.enlarge();
    this.editor.refresh(true);
  }
}
