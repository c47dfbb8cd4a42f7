// One reference photo, large. A click or a box shows a quick outline at once, and the real one when it is found.
import { change, valueOf } from "../host/graph.js";
import { tempUrl } from "../host/requests.js";
import { cutoutsOf, photosOf } from "../host/subject.js";
import { between, FIELDS } from "./boxes.js";
import { Editor, refreshAll } from "./editor.js";
import { button, html, pathOf, row, set, svg, visible } from "./elements.js";
import { drawDots, readClicks, readMarks, withClick, writeClicks, writeMarks } from "./marks.js";
import { Stage } from "./stage.js";

const HINT = "Click to add a part, and right-click to remove one. Drag a box around the right thing. Click a dot to take it back.";
const KEYS = "Arrows point (Shift: farther), Enter adds, Shift+Enter removes, B marks each corner of a box, Delete clears, N and P change the photo. The wheel zooms.";
const PAUSE = 1200; // milliseconds without a click, after which the real cut-out is sought; it would slow the next click

const namesOf = (photos) => photos.map((one) => one.name);

export class CorrectionEditor extends Editor {
  isRemoving = false;
  #base; // the last real cut-out of this photo, and the marks that it had
  #outline; // the last one shown
  #corner; // of a box that the keyboard has begun

  constructor(findNode, isLarge, number) {
    super("correction", findNode, isLarge);
    Object.assign(this, { number, veil: svg("path", { class: "veil" }), outline: svg("path", { class: "edge" }), box: svg("rect", { class: "frame drawn" }), dots: svg("g") });
    this.stage = new Stage(this, `The photo. ${KEYS}`, this.veil, this.outline, this.box, this.dots);
    const act = (label, title, action) => button(label, title, () => (action(), this.stage.focus(), refreshAll()));
    this.tools = [act("Add", "A click adds a part", () => (this.isRemoving = false)), act("Remove", "A click removes a part", () => (this.isRemoving = true))];
    [this.label, this.cutout] = [html("span"), html("img", { className: "scenemate-cutout", alt: "The cut-out" })];
    const photos = [act("‹", "Previous photo (P)", () => this.#step(-1)), this.label, act("›", "Next photo (N)", () => this.#step(1))];
    const clear = act("Clear", "Take this photo's corrections away (Delete)", () => this.#clear());
    const both = html("div", { className: "scenemate-pair" }, this.stage.element, html("div", {}, this.cutout));
    this.element.append(row(...this.tools, clear, html("i"), ...photos), both, this.status, html("div", { className: "scenemate-keys" }, KEYS));
  }

  read(node) {
    const photos = photosOf(this.asker, node).value ?? [];
    const photo = photos[this.number - 1];
    if (!photo || photo.error) return { photos, absent: photo?.error ?? "" };
    const file = { name: photo.name, stamp: photo.stamp };
    const picture = this.asker.ask("photo", "photo", { ...file, side: 1600 });
    const [clicks, box] = ["clicks", "drawn_boxes"].map((name) => readMarks(valueOf(node, name), namesOf(photos)).get(photo.name) ?? "");
    const { finished, error, needsRun } = cutoutsOf(this.asker, node, PAUSE);
    const fine = finished?.(this.number) ?? {};
    if (this.#base?.name !== photo.name) [this.#base, this.#outline] = [{ name: photo.name }, undefined];
    if (fine.value) this.#base = { name: photo.name, view: fine.value, box };

    // With no marks this only makes the server ready for the first click. A person's box is often only the face.
    const { view, box: oldBox } = this.#base;
    const newBox = box !== oldBox && valueOf(node, "kind") !== "person" ? box : "";
    const quick = this.asker.ask("quick", "correction", fine.value ? file : { ...file, view, clicks, box: newBox });
    this.#outline = fine.value?.outline ?? quick.value?.outline ?? this.#outline;
    const drawn = this.stage.draft ?? (box ? Object.fromEntries(box.split(",").map((side, index) => [FIELDS[index], +side])) : undefined);
    const failure = picture.error ?? error ?? fine.error ?? quick.error;
    return { photos, photo, picture: picture.value, view, outline: this.#outline, clicks: readClicks(clicks), box: drawn, error: failure, isFinal: !!fine.value, needsRun, isRemoving: this.isRemoving };
  }

  draw({ photos, photo, picture, view, outline, clicks, box, error, isFinal, needsRun, isRemoving, absent }) {
    this.label.textContent = photo ? `${this.number} of ${photos.length}: ${photo.label}` : "";
    this.tools.forEach((one, index) => set(one, { "aria-pressed": !!index === isRemoving }));
    this.stage.show(picture?.size, picture?.url, absent ?? error ?? "Reading the photo…");
    this.say(...(error ? [error, "error"] : isFinal || needsRun ? [HINT] : ["Refining the cut-out. You can go on clicking.", "busy"]));
    visible(set(this.cutout, { src: view && tempUrl(view.file), "data-stale": isFinal ? undefined : "" }), view);
    if (!picture) return;
    const [width, height] = picture.size;
    set(this.outline, { d: pathOf(outline) });
    set(this.veil, { d: outline?.length ? pathOf([[0, 0, width, 0, width, height, 0, height], ...outline]) : "" });
    visible(set(this.box, box ?? {}), box);
    drawDots(this.stage, this.dots, clicks);
  }

  #step(step) {
    const count = this.state.photos.length || 1;
    [this.number, this.#corner] = [((this.number - 1 + step + count) % count) + 1, undefined];
  }

  #write(marks) {
    const { photo, photos } = this.state;
    const written = ([input, text]) => [input, writeMarks(readMarks(valueOf(this.node, input), namesOf(photos)).set(photo.name, text))];
    if (photo) change([this.node, Object.fromEntries(Object.entries(marks).map(written))]);
  }

  #clear() {
    this.#write({ clicks: "", drawn_boxes: "" });
  }

  click(point, isRemoving, handle) {
    this.#write({ clicks: writeClicks(withClick(this.state.clicks, point, isRemoving || this.isRemoving, handle)) });
  }

  drag(start) {
    return (point) => between(start, point, this.stage.size, 8 * this.stage.unit);
  }

  // A new box means another thing, to which the old clicks do not belong.
  commit(box) {
    this.#write({ drawn_boxes: FIELDS.map((field) => box[field]).join(","), clicks: "" });
  }

  key(key, pointer) {
    if (key === "n" || key === "p") this.#step(key === "n" ? 1 : -1);
    if (key === "delete" || key === "backspace") this.#clear();
    if (key !== "b") return undefined;
    const box = this.#corner && between(this.#corner, pointer, this.stage.size);
    this.#corner = box ? undefined : pointer;
    return box;
  }
}
