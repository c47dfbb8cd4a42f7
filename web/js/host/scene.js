// The picture that comes in at an input, found without a run where that can be done.
import { DEEPEST, feedOf, valueOf } from "./graph.js";
import { seenAt } from "./runs.js";

const SAME_SIZE = ["SceneMateInsert", "SceneMateRemove"];

// Python's, which takes a half to the even side.
const round = (value) => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));
const times = (size, factor, step = 1) => ({ size: size.map((side) => round((side * factor) / step) * step) });
const toArea = (size, megapixels, step) => times(size, Math.sqrt((megapixels * 2 ** 20) / (size[0] * size[1])), step);

function toSides([width, height], across, down, crop) {
  if (!across || !down) return times([width, height], across / width || down / height || 1);
  const kept = crop === "center" ? [(across * height) / (down * width), (down * width) / (across * height)] : [1, 1];
  return { size: [across, down], margins: [width, height].map((side, axis) => round((side * Math.max(1 - kept[axis], 0)) / 2) / side) };
}

const RESIZE_TYPES = {
  "scale by multiplier": (size, get) => times(size, get("multiplier")),
  "scale dimensions": (size, get) => toSides(size, get("width"), get("height"), get("crop")),
  "scale longer dimension": (size, get) => times(size, get("longer_size") / Math.max(...size)),
  "scale shorter dimension": (size, get) => times(size, get("shorter_size") / Math.min(...size)),
  "scale width": (size, get) => toSides(size, get("width"), 0),
  "scale height": (size, get) => toSides(size, 0, get("height")),
  "scale total pixels": (size, get) => toArea(size, get("megapixels")),
};

// ComfyUI's own resize nodes: the new size, and the share that is cut off at each side.
const RESIZERS = {
  ImageScale: RESIZE_TYPES["scale dimensions"],
  ImageScaleBy: (size, get) => times(size, get("scale_by")),
  ImageScaleToTotalPixels: (size, get) => toArea(size, get("megapixels"), get("resolution_steps") ?? 1),
  ImageScaleToMaxDimension: (size, get) => times(size, get("largest_size") / Math.max(...size)),
  ResizeImageMaskNode: (size, get) => RESIZE_TYPES[get("resize_type")]?.(size, (name) => get(`resize_type.${name}`)),
};

// `{ scene }` as the routes take it, `{ error }`, `{ needsRun }`, or `{}` while it is being read.
function traced(asker, node, name, depth) {
  const source = feedOf(node, name)?.node;
  if (!source || depth > DEEPEST) return { error: "Connect an image." };
  const seen = source.type === "LoadImage" ? undefined : seenAt(node, name);
  const file = seen ? `${seen.subfolder ? `${seen.subfolder}/` : ""}${seen.filename} [${seen.type}]` : source.type === "LoadImage" && valueOf(source, "image");
  if (file) {
    const { value, error } = asker.ask("file", "image", { name: file }, { expires: true });
    return value ? { scene: { name: file, stamp: value.stamp, size: seen?.size ?? value.size, margins: [0, 0] } } : { error };
  }
  if (SAME_SIZE.includes(source.type)) return traced(asker, source, "scene", depth + 1);
  if (!RESIZERS[source.type]) return { needsRun: true };

  const before = traced(asker, source, source.inputs[0].name, depth + 1);
  if (!before.scene) return before;
  let isComputed = false;
  const get = (input) => ((isComputed ||= !!feedOf(source, input)?.node), valueOf(source, input));
  const { size, margins = [0, 0] } = RESIZERS[source.type](before.scene.size, get) ?? {};
  if (isComputed || !size?.every((side) => side >= 1)) return { needsRun: true };
  return { scene: { ...before.scene, size, margins: before.scene.margins.map((old, axis) => old + (1 - 2 * old) * margins[axis]) } };
}

// The same, with the `url` of the picture once it is there.
export function sceneAt(asker, node, name) {
  const found = traced(asker, node, name, 0);
  if (!found.scene) return found;
  const { value, error } = asker.ask("scene", "scene", { scene: found.scene });
  return value ? { ...found, url: value.url } : { error };
}
