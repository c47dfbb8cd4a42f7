// Changes to Load References' list. A photo takes its corrections with it, and what goes by its number must follow it.
import { everyNode, feedOf, valueOf } from "../host/graph.js";
import { readMarks, writeMarks } from "./marks.js";

// The changes that keep the `names` at these indices, and then add others.
export function keepPhotos(node, names, indices, added = []) {
  const renumbered = (number) => indices.indexOf(number - 1) + 1; // 0 if it is gone
  const isGone = (name) => !indices.length || (names.includes(name) && !indices.includes(names.indexOf(name)));
  const marks = (input) => writeMarks([...readMarks(valueOf(node, input), names)].filter(([name]) => !isGone(name)));
  const photos = [...new Set([...indices.map((index) => names[index]), ...added])].join("\n");
  // A box from another node is still connected when its photo goes, so its number then stays 0, which a run refuses.
  const box_photos = valueOf(node, "box_photos")?.replace(/\d+/g, (number) => renumbered(+number));
  const viewers = [...everyNode()].map(([, one]) => one).filter((one) => feedOf(one, "subject")?.node === node && valueOf(one, "view"));
  return [
    [node, { photos, clicks: marks("clicks"), drawn_boxes: marks("drawn_boxes"), box_photos }],
    ...viewers.map((one) => [one, { view: renumbered(valueOf(one, "view")) }]),
  ];
}
