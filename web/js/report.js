// Shows on each node what it did, and pops up what the artist should know, such as a subject that ran over the reach.
import { app } from "../../scripts/app.js";

const reports = new WeakMap();

export function addReport(node, lines) {
  const element = document.createElement("div");
  element.className = "scenemate-report";
  element.style.cssText = "font: 11px/14px sans-serif; color: var(--descrip-text); white-space: pre-wrap; overflow: auto";
  const height = () => 22 + 14 * lines;
  const options = { serialize: false, hideInPanel: true, getMinHeight: height, getMaxHeight: height };
  node.addDOMWidget("report", "scenemate_report", element, options).serialize = false;
  reports.set(node, { element, stages: new Map() });
}

export function showReport({ detail }) {
  const { scenemate_report: lines = [], scenemate_notes: notes = [] } = detail.output ?? {};
  for (const note of new Set(notes)) {
    app.extensionManager.toast.add({ severity: "warn", summary: "SceneMate", detail: note, life: 12000 });
  }
  // An id such as 4:7 leads into a subgraph.
  const ids = String(detail.display_node ?? detail.node).split(":");
  const graph = ids.slice(0, -1).reduce((outer, id) => outer?.getNodeById(id)?.subgraph, app.rootGraph ?? app.graph);
  const report = reports.get(graph?.getNodeById(ids.at(-1)));
  if (!report || !lines.length) return;
  // A node that expands reports once for each stage. A paste takes the place of all stages but the window.
  const stage = String(detail.node).split(".SceneMate")[1] ?? "";
  for (const old of report.stages.keys()) {
    if (old === "Paste" || (stage === "Paste" && old !== "CropWindow")) report.stages.delete(old);
  }
  report.stages.set(stage, [...new Set([...lines, ...notes])].join("\n"));
  report.element.textContent = [...report.stages.values()].join("\n");
}
