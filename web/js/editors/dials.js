// Place Subject's own numbers as sliders, for the large editor, which hides the node.
import { widgetFor } from "../host/graph.js";
import { html, row } from "./elements.js";

export const DIALS = ["shadow", "shadow_softness", "reflection", "exposure", "warmth"];

export class Dials {
  constructor(editor) {
    this.sliders = DIALS.map((name) => {
      const { min, max } = editor.node.widgets.find((one) => one.name === name).options;
      const [input, output] = [html("input", { type: "range", min, max, step: 0.05, disabled: !widgetFor(editor.node, name) }), html("output")];
      input.oninput = () => (output.value = input.valueAsNumber.toFixed(2));
      input.onchange = () => editor.commit({ [name]: input.valueAsNumber });
      input.onpointerup = () => editor.stage.focus(); // the frontend's undo is off while an input has the keyboard
      return { name, input, output, label: html("label", {}, name.replace("_", " "), input, output) };
    });
    this.element = row(...this.sliders.map((one) => one.label));
    this.element.classList.add("scenemate-dials");
  }

  draw(values) {
    for (const { name, input, output } of this.sliders) {
      if (!input.matches(":active")) [input.value, output.value] = [values[name], values[name]?.toFixed(2) ?? ""];
    }
  }
}
