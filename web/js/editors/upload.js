// Load References and Load Scenes take photos that are chosen, dropped or pasted. Each is uploaded, and then listed.
import { api, app } from "../host/comfy.js";
import { activeTab, addressOf, change, nodeAt, valueOf } from "../host/graph.js";
import { keepPhotos } from "./photo_list.js";

const FOLDER = "scenemate";
const SAMPLES = `${FOLDER}/samples/`; // a template's photos make way for the artist's own
const TAKERS = ["SceneMateLoadReferences", "SceneMateLoadScenes"];
const UNTYPED = /\.(hei[cf]|tiff?|avif|jfif|mpo)$/i; // photos that Windows gives no type

const uploads = new WeakMap(); // for each tab, by the node's address

const isPhoto = (file) => file.type.startsWith("image/") || UNTYPED.test(file.name);

// The names of the files that are `waiting`, a sentence on the `progress`, and one on any `failure`.
export function uploadsOf(node) {
  const { files = [], done = 0, failures = [] } = uploads.get(activeTab())?.get(addressOf(node)) ?? {};
  const waiting = files.slice(done).map((file) => file.name);
  return { waiting, progress: waiting.length ? `Uploading ${done + 1} of ${files.length}: ${waiting[0]}` : undefined, failure: failures.join("\n") || undefined };
}

async function send(file, subfolder) {
  const body = new FormData();
  body.append("image", file);
  body.append("subfolder", subfolder);
  const response = await api.fetchApi("/upload/image", { method: "POST", body, timeoutMs: null }).catch(() => undefined);
  if (response?.status === 413) throw new Error("it is over ComfyUI's limit. Copy it into the input folder, and type its name");
  if (!response?.ok) throw new Error(response ? `ComfyUI answered ${response.status}` : "ComfyUI does not answer");
  return `${subfolder}/${(await response.json()).name}`; // the server renames a file whose name another picture has
}

function list(node, name) {
  const lines = valueOf(node, "photos").split("\n").map((line) => line.trim()).filter(Boolean);
  const own = [...lines.keys()].filter((index) => !lines[index].startsWith(SAMPLES));
  if (own.length < lines.length) change(...keepPhotos(node, lines, own, [name]));
  else change([node, { photos: [...new Set([...lines, name])].join("\n") }]);
}

async function upload(node, files) {
  const [tab, address] = [activeTab(), addressOf(node)];
  const ofTab = uploads.get(tab) ?? uploads.set(tab, new Map()).get(tab);
  const running = ofTab.get(address);
  if (running && running.done < running.files.length) return running.files.push(...files);
  const job = { files, done: 0, failures: [] };
  ofTab.set(address, job);
  // Scenes and masks are paired by name, so the server must have no cause to rename one.
  const folder = node.type === "SceneMateLoadScenes" ? `${FOLDER}/scenes-${Date.now()}` : FOLDER;
  for (; job.done < files.length; job.done++) {
    try {
      const name = await send(files[job.done], folder);
      // Meanwhile undo may have made the node anew, or the artist may have gone to another tab.
      while (activeTab() !== tab || app.configuringGraph) await new Promise((wake) => setTimeout(wake, 500));
      if (nodeAt(address)) list(nodeAt(address), name);
    } catch (error) {
      job.failures.push(`${files[job.done].name} was not uploaded: ${error.message}.`);
      app.extensionManager.toast.add({ severity: "error", summary: "SceneMate", detail: job.failures.at(-1), life: 12000 });
    }
  }
}

export function choosePhotos(node) {
  const input = Object.assign(document.createElement("input"), { type: "file", accept: "image/*,.heic,.heif", multiple: true });
  input.onchange = () => upload(node, [...input.files]);
  input.click();
}

function nodeUnder(event) {
  const id = event.target.closest?.("[data-node-id]")?.dataset.nodeId;
  if (id) return app.canvas.graph.getNodeById(id);
  const isOnGraph = event.target === app.canvasEl || event.target.closest?.(".dom-widget");
  return isOnGraph && app.canvas.graph.getNodeOnPos(...app.clientPosToCanvasPos([event.clientX, event.clientY]));
}

// The frontend offers a node only what is dropped on its bare body, and pastes only into nodes that show one image.
export function takeDropsAndPastes() {
  const takes = (node) => TAKERS.includes(node?.type) && valueOf(node, "photos") !== undefined;
  const take = (event, node, transfer) => {
    const files = [...(transfer?.files ?? [])].filter(isPhoto);
    if (!takes(node) || !files.length) return;
    event.preventDefault();
    if (event.type === "paste") event.stopPropagation();
    upload(node, files);
  };
  const selected = () => {
    const nodes = Object.values(app.canvas.selected_nodes ?? {});
    return app.canvas.graph.nodes.find((node) => node.widgets?.some((one) => one.element?.contains(document.activeElement))) ?? (nodes.length === 1 && nodes[0]);
  };
  document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && takes(nodeUnder(event)) && event.preventDefault(), true);
  document.addEventListener("drop", (event) => take(event, nodeUnder(event), event.dataTransfer), true);
  document.addEventListener("paste", (event) => take(event, selected(), event.clipboardData), true);
}
