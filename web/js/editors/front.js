// Things In Front: click on what the subject stands behind.
import { change, feedOf, valueOf } from "../host/graph.js";
import { isFetching } from "../host/runs.js";
import { sceneAt } from "../host/scene.js";
import { Editor } from "./editor.js";
import { button, pathOf, row, set, svg } from "./elements.js";
import { drawDots, readClicks, withClick, writeClicks } from "./marks.js";
import { Stage } from "./stage.js";

export const FRONT_HINT = "Click what stands in front. Right-click takes a part away.";

// `{ value: { file, outline } }`, `{ error }`, or `{}` while it is being found. With no clicks, the value is empty.
export const frontOf = (asker, scene, clicks) => (clicks?.trim() ? asker.ask("front", "front", { scene, clicks }) : { value: {} });

export class FrontEditor extends Editor {
  constructor(findNode, isLarge) {
    super("front", findNode, isLarge);
    [this.outline, this.dots] = [svg("path", { class: "edge tinted" }), svg("g")];
    this.stage = new Stage(this, "The scene. Arrow keys point, Enter clicks, and Shift+Enter takes a part away.", this.outline, this.dots);
    const clear = button("Clear", "Take all clicks away", () => change([this.node, { clicks: "" }]));
    this.element.append(this.stage.element, row(this.status, clear, this.enlarger()));
  }

  read(node) {
    const [picture, clicks] = [sceneAt(this.asker, node, "scene"), valueOf(node, "clicks")];
    // With a depth map, clicks only correct it, and the node shows the outcome after a run.
    const front = picture.url && !feedOf(node, "depth") ? frontOf(this.asker, picture.scene, clicks) : { value: {} };
    return { picture, clicks: readClicks(clicks), outline: front.value?.outline, error: front.error, isBusy: !front.value, isFetching: isFetching() };
  }

  draw({ picture, clicks, outline, error, isBusy }) {
    if (!this.stage.showScene(picture, "scene")) return this.say("");
    if (!isBusy) set(this.outline, { d: pathOf(outline) });
    drawDots(this.stage, this.dots, clicks);
    this.say(...(error ? [error, "error"] : isBusy ? ["Outlining it…", "busy"] : [FRONT_HINT]));
  }

  click(...click) {
    change([this.node, { clicks: writeClicks(withClick(this.state.clicks, ...click)) }]);
  }
}
