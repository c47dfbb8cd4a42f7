// Box Mask: drag on the picture to draw the box, inside it to move it, at a corner to resize it.
import { change, feedOf, valueOf } from "../host/graph.js";
import { after } from "../host/hooks.js";
import { isFetching } from "../host/runs.js";
import { sceneAt } from "../host/scene.js";
import { between, boxAt, FIELDS, Frame, moved, opposite, pointIn } from "./boxes.js";
import { Editor } from "./editor.js";
import { row } from "./elements.js";
import { clamp, Stage } from "./stage.js";

const FAR = 100000; // the frontend's own limit is 8192, which is less than many a photo's width

export class BoxEditor extends Editor {
  constructor(findNode, isLarge) {
    super("box", findNode, isLarge);
    this.frame = new Frame();
    this.stage = new Stage(this, "The box. Arrow keys move it, and plus and minus resize it.", this.frame.element);
    this.element.append(this.stage.element, row(this.status, this.enlarger()));
  }

  read(node) {
    copyToNumbers(node);
    const box = feedOf(node, "detections") ? undefined : (this.stage.draft ?? valueOf(node, "box"));
    return { picture: sceneAt(this.asker, node, "image"), box: box && { ...box }, isFetching: isFetching() };
  }

  draw({ picture, box }) {
    if (!this.stage.showScene(picture, "image")) return this.say("");
    this.frame.draw(this.stage, box);
    this.say(box ? `Drag to draw the box. The picture is ${picture.scene.size.join("×")}.` : "The box comes from another node.");
  }

  drag(start, handle) {
    const [{ box }, { size, unit }] = [this.state, this.stage];
    if (!box) return undefined;
    if (handle === "body") return (point) => this.#onPicture(moved(box, [point[0] - start[0], point[1] - start[1]]));
    const anchor = opposite(handle) ? pointIn(box, ...opposite(handle)) : start;
    return (point) => between(anchor, point, size, Math.max(3 * unit, 1));
  }

  nudge(step) {
    return this.state.box && this.#onPicture(moved(this.state.box, step));
  }

  key(key) {
    const [{ box }, sign] = [this.state, { "+": 1, "=": 1, "-": -1 }[key]];
    const size = sign && box && [box.width, box.height].map((side) => side + sign * Math.ceil(side / 30));
    return size && this.#onPicture(boxAt(pointIn(box, 0.5, 1), [0.5, 1], size));
  }

  commit(box) {
    change([this.node, { box }]);
  }

  #onPicture(box) {
    const [across, down] = this.stage.size;
    return { ...box, x: clamp(box.x, 0, Math.max(across - box.width, 0)), y: clamp(box.y, 0, Math.max(down - box.height, 0)) };
  }
}

// The classic canvas shows the box as four more widgets, which Nodes 2.0 leaves as they were. The box is what runs.
function copyToNumbers(node) {
  const box = node.widgets.find((one) => one.name === "box").value;
  for (const widget of node.widgets) if (FIELDS.includes(widget.name) && widget.value !== box[widget.name]) widget.value = box[widget.name];
}

export function mendBoxWidget(node) {
  const widget = node.widgets.find((one) => one.name === "box");
  for (const number of widget.linkedWidgets ?? []) number.options.max = FAR;
  after(node, "onConfigure", () => copyToNumbers(node));
  after(widget, "callback", () => copyToNumbers(node));
  // Current frontends leave a box out of undo, unless another of the node's saved values changed with it.
  const editor = node.widgets.find((one) => one.name === "editor");
  editor.serialize = true;
  editor.options.getValue = () => FIELDS.map((field) => widget.value[field]).join();
  // In this row the classic canvas would say that the widget needs Nodes 2.0, though its four numbers follow.
  // A `draw` or a `computeSize` of its own would take those numbers away under Nodes 2.0.
  widget.drawWidget = (context, { width }) => {
    context.save();
    Object.assign(context, { fillStyle: LiteGraph.WIDGET_SECONDARY_TEXT_COLOR, textAlign: "center" });
    context.fillText("Type the box, or draw it on the picture.", width / 2, widget.y + widget.height * 0.7);
    context.restore();
  };
}
