// Load References and Load Scenes: choose or drop several photos at once. They are uploaded, and their names added to the list.
import { app } from "../../scripts/app.js";
import { api } from "../../scripts/api.js";

const FOLDER = "scenemate";

async function upload(node, files) {
  // Scenes and masks are paired by name, so the server must have no cause to rename one.
  const folder = node.comfyClass === "SceneMateLoadScenes" ? `${FOLDER}/scenes-${Date.now()}` : FOLDER;
  const photos = node.widgets.find((widget) => widget.name === "photos");
  for (const file of files) {
    const body = new FormData();
    body.append("image", file);
    body.append("subfolder", folder);
    const response = await api.fetchApi("/upload/image", { method: "POST", body });
    if (!response.ok) {
      app.extensionManager.toast.add({ severity: "error", summary: `${file.name} was not uploaded`, detail: response.statusText });
      continue;
    }
    // The server renames a file whose name is taken by another picture.
    const { name, subfolder } = await response.json();
    const lines = new Set([...photos.value.split("\n").filter((line) => line.trim()), `${subfolder}/${name}`]);
    photos.value = [...lines].join("\n");
    photos.callback?.(photos.value);
  }
  node.setDirtyCanvas(true);
}

export function addUpload(node) {
  const choose = () => {
    const input = Object.assign(document.createElement("input"), { type: "file", accept: "image/*", multiple: true });
    input.onchange = () => upload(node, [...input.files]);
    input.click();
  };
  node.addWidget("button", "upload photos", null, choose, { serialize: false }).serialize = false;
  node.onDragOver = (event) => [...(event.dataTransfer?.items ?? [])].some((item) => item.kind === "file");
  node.onDragDrop = (event) => {
    const files = [...event.dataTransfer.files].filter((file) => file.type.startsWith("image/"));
    upload(node, files);
    return files.length > 0;
  };
}
