// One extension, so that a node's added widgets come in the same order however the files load.
import { foldAdvanced } from "./advanced.js";
import { BoxEditor, mendBoxWidget } from "./editors/box.js";
import { Comparison } from "./editors/compare.js";
import { addEditor, startEditors } from "./editors/editor.js";
import { FrontEditor } from "./editors/front.js";
import { Gallery } from "./editors/gallery.js";
import { MatchList } from "./editors/matches.js";
import { PlaceEditor } from "./editors/place.js";
import { addReport } from "./editors/report.js";
import { choosePhotos, takeDropsAndPastes } from "./editors/upload.js";
import { app } from "./host/comfy.js";
import { watchFiles } from "./host/requests.js";
import { followRuns } from "./host/runs.js";
import { noteTemplate, zoomToTemplate } from "./templates.js";

// Each with its least height.
const EDITORS = {
  LoadReferences: [Gallery, 190],
  PlaceSubject: [PlaceEditor, 320],
  BoxMask: [BoxEditor, 220],
  ThingsInFront: [FrontEditor, 220],
  FindRecurrences: [MatchList, 76],
  Insert: [Comparison, 170],
  Remove: [Comparison, 170],
};
// The lines that a node has for its report, if not two. With none, it still shows an error.
const LINES = { Insert: 4, Generate: 4, Remove: 4, LoadReferences: 1, PlaceSubject: 0, BoxMask: 0, ShapeMask: 0, CropToWindow: 0, SplitLayers: 0, PreviewSubject: 0, IdentityScore: 0, PickBest: 0 };

app.registerExtension({
  name: "SceneMate",
  setup() {
    followRuns();
    watchFiles();
    startEditors();
    takeDropsAndPastes();
  },
  beforeConfigureGraph: noteTemplate,
  afterConfigureGraph() {
    zoomToTemplate(); // not awaited: the frontend sets its own view after this returns
  },
  nodeCreated(node) {
    const name = node.comfyClass?.match(/^SceneMate(\w+)$/)?.[1];
    if (!name) return;
    if (name === "LoadScenes") node.addWidget("button", "upload photos", null, () => choosePhotos(node), { serialize: false }).serialize = false;
    if (EDITORS[name]) addEditor(node, ...EDITORS[name]);
    if (name === "BoxMask") mendBoxWidget(node);
    foldAdvanced(node);
    addReport(node, LINES[name] ?? 2);
  },
});
