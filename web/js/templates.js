// The frontend zooms out until a whole template fits, even so far that it stops drawing text.
import { app } from "./host/comfy.js";

const READABLE = 0.6; // by default, text is drawn from 0.57 on
const CORNER = [80, 120]; // screen pixels that the frontend's own bars cover
const SETTLED = 3; // frames, after which the frontend has set its own view

let isTemplate = false;

// The mark is taken off, so that a copy which the artist saves opens as they left it.
export function noteTemplate(workflow) {
  isTemplate = !!workflow?.extra?.scenemate_template;
  if (isTemplate) delete workflow.extra.scenemate_template;
}

export async function zoomToTemplate() {
  if (!isTemplate) return;
  const { canvas } = app;
  for (let frame = 0; frame < SETTLED; frame++) await new Promise(requestAnimationFrame);
  const groups = canvas.graph.groups.map((group) => group.boundingRect);
  const ends = [0, 1].map((axis) => Math.max(...groups.map((box) => box[axis] + box[axis + 2])));
  const room = [canvas.canvas.clientWidth, canvas.canvas.clientHeight].map((side, axis) => side - CORNER[axis] - 20);
  const scale = Math.max(Math.min(room[0] / ends[0], room[1] / ends[1], 1), READABLE);
  Object.assign(canvas.ds, { scale, offset: CORNER.map((side) => side / scale) });
  canvas.setDirty(true, true);
}
