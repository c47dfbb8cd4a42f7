// Boxes, each `{ x, y, width, height }`, and the frame by which one is dragged.
import { set, svg, visible } from "./elements.js";
import { clamp } from "./stage.js";

export const FIELDS = ["x", "y", "width", "height"];
const CORNERS = { "top left": [0, 0], "top right": [1, 0], "bottom left": [0, 1], "bottom right": [1, 1] };

export const boxOf = (values) => Object.fromEntries(FIELDS.map((field) => [field, values[field]]));
export const pointIn = (box, across, down) => [box.x + across * box.width, box.y + down * box.height];
export const moved = (box, [across, down]) => ({ ...box, x: Math.round(box.x + across), y: Math.round(box.y + down) });

// A box of this size whose point at these shares of its sides lies on `point`.
export function boxAt(point, shares, size) {
  const [width, height] = size.map((side) => Math.max(Math.round(side), 1));
  return { x: Math.round(point[0] - shares[0] * width), y: Math.round(point[1] - shares[1] * height), width, height };
}

// On a picture of `size`. There is none while the points are nearly in line, as when a click slid sideways.
export function between(first, second, size, least = 1) {
  const [[x, width], [y, height]] = size.map((side, axis) => {
    const ends = [first, second].map((point) => Math.round(clamp(point[axis], 0, side)));
    return [Math.min(...ends), Math.abs(ends[0] - ends[1])];
  });
  return Math.min(width, height) >= least ? { x, y, width, height } : undefined;
}

// For a corner's handle, the shares at which the corner opposite lies.
export const opposite = (handle) => CORNERS[handle]?.map((share) => 1 - share);

export class Frame {
  body = svg("rect", { class: "frame", "data-handle": "body" });
  corners = Object.keys(CORNERS).map((name) => svg("circle", { class: "handle", "data-handle": name }));
  element = svg("g", {}, this.body, ...this.corners);

  draw(stage, box) {
    visible(this.element, box);
    if (!box) return;
    set(this.body, boxOf(box));
    for (const corner of this.corners) stage.pin(corner, pointIn(box, ...CORNERS[corner.dataset.handle]));
  }
}
