// Clicks and boxes as the nodes' text inputs hold them (models/vision/clicks.py), and the dots that show clicks.
import { svg } from "./elements.js";

export const MAX_CLICKS = 64;

// From `+120,340 -80,95`.
export const readClicks = (text = "") => [...text.matchAll(/([+-]?)(\d+)(?:\.\d*)?\s*,\s*(\d+)/g)].map(([, sign, x, y]) => ({ point: [+x, +y], adds: sign !== "-" }));
export const writeClicks = (clicks) => clicks.map(({ point, adds }) => `${adds ? "+" : "-"}${point}`).join(" ");

// From lines such as `cup.jpg: +120,340`, what each photo has by its name. A line may give a number in `names` instead.
export function readMarks(text, names) {
  const marks = new Map();
  for (const [, key = "1", rest] of (text ?? "").split("\n").map((line) => line.match(/^(?:\s*(.*\S)\s*:)?(.*)/))) {
    const name = (/^\d+$/.test(key) && names[key - 1]) || key;
    if (rest.trim()) marks.set(name, `${marks.get(name) ?? ""} ${rest.trim()}`.trim());
  }
  return marks;
}

export const writeMarks = (marks) => [...marks].filter(([, rest]) => rest).map((mark) => mark.join(": ")).join("\n");

// A click on a dot takes that click away.
export function withClick(clicks, point, isRemoving, handle) {
  if (handle?.startsWith("dot ")) return clicks.filter((_, index) => `dot ${index}` !== handle);
  return [...clicks.filter((one) => String(one.point) !== String(point)), { point, adds: !isRemoving }].slice(0, MAX_CLICKS);
}

export function drawDots(stage, group, clicks) {
  group.replaceChildren(
    ...clicks.flatMap(({ point: [x, y], adds }, index) => {
      const [arm, r] = [3.5 * stage.unit, 7 * stage.unit];
      const sign = `M${x - arm} ${y}h${2 * arm}${adds ? `M${x} ${y - arm}v${2 * arm}` : ""}`;
      return [svg("circle", { class: adds ? "dot adds" : "dot", "data-handle": `dot ${index}`, cx: x, cy: y, r }), svg("path", { class: "sign", d: sign })];
    }),
  );
}
