// Load References: its photos as cut-outs. A click on one opens it for correction.
import { change, valueOf } from "../host/graph.js";
import { tempUrl } from "../host/requests.js";
import { cutoutsOf, photosOf } from "../host/subject.js";
import { CorrectionEditor } from "./correction.js";
import { Editor, openLarge } from "./editor.js";
import { button, html, row, set, visible } from "./elements.js";
import { keepPhotos } from "./photo_list.js";
import { choosePhotos, uploadsOf } from "./upload.js";

const FINISHED = 6; // of more photos, the rest stay rough until they are opened or placed

export class Gallery extends Editor {
  constructor(findNode, isLarge) {
    super("gallery", findNode, isLarge);
    this.tiles = html("div", { className: "scenemate-tiles" });
    this.empty = html("div", { className: "scenemate-cover" }, "Drop or paste a few photos of one thing here.");
    this.upload = button("Upload photos", "You can also drop or paste them", () => choosePhotos(this.node));
    this.clear = button("Remove all", "The files stay in ComfyUI's input folder", () => change(...keepPhotos(this.node, [], [])));
    const area = set(html("div", { className: "scenemate-stage", tabIndex: -1 }, this.tiles, this.empty), { "data-capture-wheel": true });
    this.element.append(row(this.upload, html("i"), this.clear), area, this.status);
  }

  read(node) {
    const listed = photosOf(this.asker, node);
    const photos = listed.value ?? [];
    const { views, notes, finished, error, needsRun } = photos.length ? cutoutsOf(this.asker, node) : listed;
    const tiles = photos.map((photo, index) => {
      const view = (views && index < FINISHED && finished(index + 1).value) || views?.[index];
      const thumbnail = view || photo.error ? {} : this.asker.ask("thumbnail", "photo", { name: photo.name, stamp: photo.stamp, side: 192 });
      return { ...photo, error: photo.error ?? thumbnail.error, url: view ? tempUrl(view.file) : thumbnail.value?.url, isCut: !!view };
    });
    const isComputed = valueOf(node, "photos") === undefined;
    return { tiles, notes, error, needsRun, isComputed, isListed: !!listed.value, uploads: uploadsOf(node) };
  }

  draw({ tiles, notes, error, needsRun, isComputed, isListed, uploads }) {
    const all = [...tiles, ...uploads.waiting.map((label) => ({ label, isUploading: true }))];
    while (this.tiles.children.length > all.length) this.tiles.lastChild.remove();
    all.forEach((tile, index) => this.#drawTile(this.tiles.children[index] ?? this.tiles.appendChild(this.#tile(index)), tile, index + 1));
    visible(this.empty, !all.length && isListed && !isComputed);
    this.upload.disabled = isComputed;
    this.clear.disabled = !valueOf(this.node, "photos");

    if (uploads.waiting.length) this.say(uploads.progress, "busy");
    else if (uploads.failure ?? error) this.say(uploads.failure ?? error, "error");
    else if (isComputed || needsRun) this.say(`Another node gives ${isComputed ? "the photos" : "a box or a setting, so the cut-outs show after a run"}.`);
    else if (notes?.length) this.say(notes.join("\n"), "note");
    else if (tiles.some((one) => !one.isCut)) this.say("Cutting the subject out. The first time, this downloads 240 MB.", "busy");
    else this.say(tiles.length ? "Click a cut-out to correct it." : "");
  }

  #tile(index) {
    const remove = () => {
      const { tiles } = this.state;
      const kept = [...tiles.keys()].filter((one) => one !== index);
      change(...keepPhotos(this.node, tiles.map((one) => one.name), kept, kept.flatMap((one) => tiles[one].mask ?? [])));
      this.upload.focus();
    };
    const open = html("button", { type: "button", className: "open", onclick: () => openLarge(this.node, CorrectionEditor, index + 1) }, html("img", { alt: "", draggable: false }), html("span"));
    open.onkeydown = (event) => ["Delete", "Backspace"].includes(event.key) && remove();
    return html("div", { className: "scenemate-tile" }, open, Object.assign(button("×", "", remove), { className: "remove" }));
  }

  #drawTile(element, { label, url, error, isCut, isUploading }, number) {
    const [open, remove] = element.children;
    element.dataset.kind = isUploading ? "uploading" : error ? "error" : isCut ? "cut" : "photo";
    visible(set(open.firstChild, { src: url }), url);
    open.lastChild.textContent = `${number}: ${label}`;
    Object.assign(open, { title: error ?? `Correct ${label}`, disabled: !!(error || isUploading) });
    visible(set(remove, { title: `Remove ${label}`, "aria-label": `Remove ${label}` }), !isUploading);
  }
}
