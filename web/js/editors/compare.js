// Insert and Remove: the place before and after, and the candidates side by side with their scores.
import { tempUrl } from "../host/requests.js";
import { outcomeOf } from "../host/runs.js";
import { Editor, refreshAll } from "./editor.js";
import { button, html, row, set, svg, visible } from "./elements.js";
import { clamp, Stage } from "./stage.js";

export class Comparison extends Editor {
  chosen = 0;
  job = 0; // with a list of scenes, the node runs once for each
  wipe = 0.5;

  constructor(findNode, isLarge) {
    super("compare", findNode, isLarge);
    [this.before, this.line, this.handle] = [svg("image", { class: "before", preserveAspectRatio: "none" }), svg("path", { class: "wipe" }), svg("circle", { class: "handle" })];
    this.stage = new Stage(this, "Before on the left, and after on the right. The arrow keys move the line.", this.before, this.line, this.handle);
    this.candidates = html("div", { className: "scenemate-candidates" });
    this.next = button("Next scene", "Show the next scene", () => ((this.job += 1), refreshAll()));
    this.element.append(this.stage.element, this.candidates, row(this.status, this.next, (this.opener = this.enlarger())));
  }

  read(node) {
    const stages = [...(outcomeOf(node)?.stages ?? [])];
    const jobs = stages.filter(([, output]) => output.scenemate_compare);
    if (!jobs.length) return { count: 0 };
    const [id, output] = jobs[this.job % jobs.length];
    const ranking = stages.find(([other, { scenemate_scores }]) => scenemate_scores && other.split(".SceneMate")[0] === id.split(".SceneMate")[0]);
    const [pictures] = output.scenemate_compare;
    return { ...pictures, scores: ranking?.[1].scenemate_scores, count: jobs.length, chosen: this.chosen % pictures.after.length, wipe: this.stage.draft?.wipe ?? this.wipe };
  }

  draw({ before, after = [], size, scores, count, chosen, wipe }) {
    this.stage.show(size, size && tempUrl(after[chosen]), "After a run, this shows before and after.");
    this.say(size ? "Before is on the left. Drag the line." : "");
    visible(this.next, count > 1);
    visible(this.opener, size && !this.isLarge);
    visible(this.candidates, after.length > 1);
    if (!size) return;
    set(this.before, { href: tempUrl(before), width: size[0], height: size[1] }).style.clipPath = `inset(0 ${100 * (1 - wipe)}% 0 0)`;
    set(this.line, { d: `M${wipe * size[0]} 0v${size[1]}` });
    this.stage.pin(this.handle, [wipe * size[0], size[1] / 2]);
    if (this.candidates.dataset.files !== String(after)) {
      this.candidates.dataset.files = after;
      this.candidates.replaceChildren(...after.map((file, index) => this.#candidate(file, index, scores?.[index])));
    }
    [...this.candidates.children].forEach((one, index) => set(one, { "aria-pressed": index === chosen }));
  }

  #candidate(file, index, score) {
    const title = score === undefined ? `Result ${index + 1}` : `Result ${index + 1}. A score of 1 is the very subject.`;
    const onclick = () => ((this.chosen = index), refreshAll());
    return html("button", { type: "button", title, onclick }, html("img", { src: tempUrl(file), alt: "", draggable: false }), `${index + 1}${score === undefined ? "" : `: ${score.toFixed(2)}`}`);
  }

  drag() {
    return ([x]) => ({ wipe: clamp(x / this.stage.size[0], 0, 1) });
  }

  click(point) {
    this.commit(this.drag()(point));
  }

  nudge([across]) {
    return { wipe: clamp(this.state.wipe + 0.05 * Math.sign(across), 0, 1) };
  }

  commit({ wipe }) {
    this.wipe = wipe;
  }
}
