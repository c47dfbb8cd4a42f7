// What all editors share. An editor keeps nothing of the workflow: it shows the node's own inputs, and changes them.
// So undo, copies, subgraphs and saved files need no code here, and a graph runs the same with no browser.
import { app } from "../host/comfy.js";
import { activeTab, addressOf, nodeAt } from "../host/graph.js";
import { Asker } from "../host/requests.js";
import { button, html, row, set } from "./elements.js";

// No event tells a node that a value upstream has changed, so the editors look, and draw only if something differs.
const LOOK_EVERY = 120; // milliseconds
const PATIENCE = 8; // looks for which a large editor's node may be gone, as it is during an undo
const WIDTH = 360; // of a new node
const editors = new Set();
let large;
let focused; // the address of the node whose editor had the keyboard when undo took the node away

export class Editor {
  #drawn;
  asker = new Asker(refreshAll);
  status = set(html("div", { className: "scenemate-status" }), { role: "status" });

  // A subclass has `read(node)`, which gives plain data, and `draw(data)`.
  constructor(name, findNode, isLarge) {
    Object.assign(this, { findNode, isLarge, element: html("div", { className: `scenemate-editor scenemate-${name}` }) });
    // The frontend's own keys would delete or move the node.
    this.element.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || (isLarge && event.key === "Escape") || event.stopPropagation());
    editors.add(new WeakRef(this));
  }

  get node() {
    return this.findNode();
  }

  refresh(isForced = false) {
    const node = this.node;
    if (!node?.graph) return;
    this.state = this.read(node);
    const text = JSON.stringify(this.state);
    if (isForced || text !== this.#drawn) this.draw(this.state);
    this.#drawn = text;
  }

  // `kind` is "error", "note", "busy", or none for a hint.
  say(text, kind = "") {
    Object.assign(this.status, { textContent: text, title: text }).dataset.kind = kind;
  }

  enlarge() {
    if (!this.isLarge) openLarge(this.node, this.constructor);
  }

  enlarger() {
    return Object.assign(button("Large", "Open large (L)", () => this.enlarge()), { hidden: this.isLarge });
  }
}

export function refreshAll() {
  if (large) large.absences = large.editor.node ? 0 : large.absences + 1;
  if (large?.absences > PATIENCE) large.close();
  for (const reference of editors) {
    const editor = reference.deref();
    if (!editor) editors.delete(reference);
    else if (large ? editor === large.editor : editor.element.offsetParent) replaceIfDead(editor).refresh();
  }
}

// After an undo, Nodes 2.0 in older frontends goes on showing the elements of the node that is gone.
function replaceIfDead(editor) {
  const id = editor.element.closest("[data-node-id]")?.dataset.nodeId;
  const widgets = (id && app.canvas.graph.getNodeById(id)?.widgets) || [];
  const live = widgets.find((one) => one.element?.editor?.constructor === editor.constructor)?.element.editor ?? editor;
  if (live !== editor) editor.element.replaceWith(live.element);
  return live;
}

export function startEditors() {
  document.head.append(html("link", { rel: "stylesheet", href: new URL("editors.css", import.meta.url) }));
  document.addEventListener("pointerdown", () => (focused = undefined), true);
  document.addEventListener("focusin", () => (focused = undefined), true);
  setInterval(refreshAll, LOOK_EVERY);
}

// The editor takes the node's spare height, and at least `height`.
export function addEditor(node, Kind, height) {
  const editor = new Kind(() => node, false);
  const options = { serialize: false, hideInPanel: true, hideOnZoom: false, margin: 6, getMinHeight: () => height + 12 };
  editor.element.style.minHeight = `${height}px`;
  // The widget's element holds the editor, so that it lives as long as the node.
  node.addDOMWidget("editor", "scenemate_editor", Object.assign(editor.element, { editor }), options).serialize = false;

  node.setSize([Math.max(node.size[0], WIDTH), node.size[1]]);

  editor.element.addEventListener("keydown", () => (focused = addressOf(node)));
  new ResizeObserver(() => {
    if (large || !node.graph || !editor.element.offsetParent) return;
    editor.refresh(true);
    if (focused === addressOf(node) && document.activeElement === document.body) editor.stage?.focus();
  }).observe(editor.element);
}

// It is no <dialog>, because the frontend's undo is off while one is open.
export function openLarge(node, Kind, ...values) {
  large?.close();
  const [tab, address, opener] = [activeTab(), addressOf(node), document.activeElement];
  const findNode = () => (activeTab() === tab ? nodeAt(address) : undefined);
  const editor = new Kind(findNode, true, ...values);
  const command = (name) => () => app.extensionManager.command.execute(name);
  const behind = [...document.body.children].filter((one) => !one.inert);
  const close = () => {
    behind.forEach((one) => (one.inert = false));
    panel.remove();
    large = undefined;
    opener?.focus();
    refreshAll();
  };
  const head = row(html("strong", {}, node.title), button("Undo", "Ctrl+Z", command("Comfy.Undo")), button("Redo", "Ctrl+Y", command("Comfy.Redo")), button("Done", "Esc", close));
  const panel = set(html("div", { className: "scenemate-large", tabIndex: -1 }, head, editor.element), { role: "dialog", "aria-label": node.title });
  panel.addEventListener("keydown", (event) => {
    if (event.key === "Escape") close();
    if (!(event.key === "Enter" && (event.ctrlKey || event.metaKey))) event.stopPropagation(); // Ctrl+Enter still runs
  });
  behind.forEach((one) => (one.inert = true));
  document.body.append(panel);
  large = { editor, close, absences: 0 };
  new ResizeObserver(() => editor.refresh(true)).observe(editor.element);
  editor.refresh();
  (editor.stage ?? panel).focus();
}
