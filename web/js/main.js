// One extension, so that a node's added widgets come in the same order however the files load.
import { app } from "../../scripts/app.js";
import { api } from "../../scripts/api.js";
import { foldAdvanced } from "./advanced.js";
import { addPicture, followPictures } from "./box.js";
import { addReport, showReport } from "./report.js";
import { addUpload } from "./upload.js";

// These show a picture, or have nothing to say.
const SILENT = ["BoxMask", "ShapeMask", "CropToWindow", "SplitLayers", "PreviewSubject", "IdentityScore", "PickBest"];

app.registerExtension({
  name: "SceneMate",
  setup() {
    api.addEventListener("executed", showReport);
    followPictures();
  },
  nodeCreated(node) {
    const name = node.comfyClass?.match(/^SceneMate(\w+)$/)?.[1];
    if (!name) return;
    if (name === "LoadReferences" || name === "LoadScenes") addUpload(node);
    if (name === "BoxMask") addPicture(node);
    foldAdvanced(node);
    if (!SILENT.includes(name)) addReport(node, ["Insert", "Generate", "Remove"].includes(name) ? 5 : 2);
  },
});
