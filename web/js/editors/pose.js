// Where a cut-out lies in its box. This follows `posed` and `stood_in` in models/imaging/pasting/cutout_layer.py.
import { boxAt, pointIn } from "./boxes.js";

const SAME_ASPECT = 0.005;

// The bounds of a view's hull, once it is mirrored and then turned about its origin.
function bounds({ hull }, { turn, mirror }) {
  const matrix = new DOMMatrix().rotate(turn).scale(mirror ? -1 : 1, 1);
  const points = hull.map(([x, y]) => matrix.transformPoint({ x, y }));
  const [[x, width], [y, height]] = ["x", "y"].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values) - Math.min(...values)];
  });
  return { x, y, width, height, matrix };
}

// The `place` that the subject takes in the box, its `scale`, and the `matrix` that takes the view's pixels there.
export function posed(view, values) {
  const own = bounds(view, values);
  const scale = Math.min(values.width / own.width, values.height / own.height);
  const fills = Math.abs((values.width * own.height) / (values.height * own.width) - 1) < SAME_ASPECT;
  const [width, height] = fills ? [values.width, values.height] : [own.width, own.height].map((side) => Math.max(Math.round(side * scale), 1));
  const place = { x: values.x + Math.floor((values.width - width) / 2), y: values.y + values.height - height, width, height };
  const matrix = new DOMMatrix().translate(place.x, place.y).scale(width / own.width, height / own.height).translate(-own.x, -own.y);
  return { place, scale, matrix: matrix.multiply(own.matrix) };
}

// The box in which the subject has that turn, and keeps its size and its middle.
export function turned(view, values, turn) {
  const [{ place, scale }, { width, height }] = [posed(view, values), bounds(view, { ...values, turn })];
  return boxAt(pointIn(place, 0.5, 0.5), [0.5, 0.5], [width * scale, height * scale]);
}

// The box in which another view stands on the same spot, and is as tall.
export function asTall(view, values, place) {
  const { width, height } = bounds(view, values);
  return boxAt(pointIn(place, 0.5, 1), [0.5, 1], [(place.height * width) / height, place.height]);
}

// The matrix that lays the subject down, so that its top falls on `tip`.
export function fallen(place, tip) {
  const foot = pointIn(place, 0.5, 1);
  const [across, down] = tip.map((at, axis) => (foot[axis] - at) / place.height);
  return new DOMMatrix([1, 0, across, down, -across * foot[1], foot[1] * (1 - down)]);
}
