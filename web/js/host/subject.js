// The cut-outs of a Load References, found without a run; or those of any other subject, from the last run.
import { feedOf, valueOf, valuesOf } from "./graph.js";
import { seenAt } from "./runs.js";

const SETTINGS = ["kind", "face", "clicks", "drawn_boxes"];

// Each `{ name, label, stamp, mask }`, or with an `error` for a line that names none. Folders give all their photos.
export function photosOf(asker, node) {
  const photos = valueOf(node, "photos");
  return photos?.trim() ? asker.ask("photos", "photos", { photos }, { expires: true }) : { value: [] };
}

const isComputed = (node) => node.inputs.some(({ name }) => name !== "name" && feedOf(node, name)?.node);

// `{ views, notes, finished(number) }`, `{ error }`, `{ needsRun }`, or `{}` while they are being found.
// The views are rough. `finished` asks for one as it will be pasted, which takes a few seconds.
export function cutoutsOf(asker, node, rest = 400) {
  if (isComputed(node)) return fromRun(seenAt(node));
  const { value: photos, error } = photosOf(asker, node);
  if (!photos) return { error };
  if (!photos.length) return { error: "Add photos in Load References." };
  if (photos.some((one) => one.error)) return { error: photos.find((one) => one.error).error };

  const subject = { photos: photos.map(({ name, stamp, mask }) => ({ name, stamp, mask })), ...valuesOf(node, SETTINGS) };
  const rough = asker.ask("cutouts", "cutouts", subject, { rest });
  const finished = (number) => asker.ask("cutouts", "cutout", { ...subject, number });
  return rough.value ? { ...rough.value, finished } : { error: rough.error };
}

export function subjectAt(asker, node, name) {
  const source = feedOf(node, name)?.node;
  if (!source) return { isMissing: true };
  return source.type === "SceneMateLoadReferences" ? cutoutsOf(asker, source) : fromRun(seenAt(node, name));
}

function fromRun(seen) {
  if (!seen) return { needsRun: true };
  return { views: seen.rough, notes: [], finished: (number) => ({ value: seen.finished[number] ?? seen.rough[number - 1] }) };
}
