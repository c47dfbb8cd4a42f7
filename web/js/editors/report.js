// On each node: what it did in this tab's last run, what the artist should know, and why it failed.
import { outcomeOf } from "../host/runs.js";
import { Editor } from "./editor.js";
import { button, html, set, visible } from "./elements.js";
import { uploadsOf } from "./upload.js";

const LINE = 14;
const ROW = 24; // Nodes 2.0 makes no row lower
const EARLY = ["CropWindow", "Conditioning", "DualGuider"]; // stages that report last when they were cached

const rank = (id) => (id.includes(".SceneMate") ? (EARLY.findIndex((name) => id.endsWith(name)) + 1 || EARLY.length + 1) : 0);

class Report extends Editor {
  constructor(findNode) {
    super("report", findNode, false);
    this.lines = html("div", { className: "lines" });
    this.sentence = html("span");
    const close = button("×", "Close", () => Object.assign(outcomeOf(this.node).failure, { error: undefined }));
    this.error = set(html("div", { className: "scenemate-error" }, this.sentence, close), { role: "alert", hidden: "" });
    this.element.append(this.lines, this.error);
  }

  read(node) {
    const { stages = [], failure } = outcomeOf(node) ?? {};
    const outputs = [...stages].sort(([a], [b]) => rank(a) - rank(b)).map(([, output]) => output);
    const all = (name) => [...new Set(outputs.flatMap((output) => output[name] ?? []))];
    const uploads = node.type === "SceneMateLoadScenes" ? uploadsOf(node) : {};
    const lines = [uploads.progress, failure && (failure.isCancelled ? "Cancelled." : "Failed."), ...all("scenemate_report")];
    return { lines: lines.filter(Boolean), notes: [uploads.failure, ...all("scenemate_notes")].filter(Boolean), error: failure?.error };
  }

  draw({ lines, notes, error }) {
    this.lines.replaceChildren(...notes.map((note) => html("p", { className: "note" }, note)), ...lines.map((line) => html("p", {}, line)));
    this.lines.title = [...notes, ...lines].join("\n");
    this.sentence.textContent = error ?? "";
    visible(this.error, error);
  }
}

// It has a fixed height, so that a run moves nothing. An error hangs below it.
export function addReport(node, lines) {
  const [report, height] = [new Report(() => node), LINE * lines];
  report.element.style.height = `${height}px`;
  const options = { serialize: false, hideInPanel: true, hideOnZoom: false, margin: 6 };
  const widget = node.addDOMWidget("report", "scenemate_report", Object.assign(report.element, { editor: report }), options);
  Object.assign(widget, { serialize: false, computeLayoutSize: undefined, computeSize: () => [0, Math.max(height + 8, ROW)] });
}
