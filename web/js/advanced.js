// The classic canvas shows every input of a node. This folds the advanced ones away, as Nodes 2.0 does by itself.
import { after } from "./host/hooks.js";

export function foldAdvanced(node) {
  const advanced = node.widgets?.filter((one) => one.options?.advanced) ?? [];
  if (!advanced.length) return;
  const isConnected = (widget) => node.graph && node.isInputConnected(node.inputs.findIndex((one) => one.widget?.name === widget.name));
  const folded = new Set();
  const fold = () => {
    for (const widget of advanced) {
      const isFolded = !isConnected(widget); // a link needs a row to end in
      widget.advanced = isFolded;
      folded[isFolded ? "add" : "delete"](widget);
    }
  };
  fold();
  for (const hook of ["onConnectionsChange", "onConfigure", "onAfterGraphConfigured"]) after(node, hook, fold);

  // The frontend leaves an empty row for each folded widget.
  const getLayoutWidgets = node.getLayoutWidgets;
  node.getLayoutWidgets = () => getLayoutWidgets.call(node).filter((one) => node.showAdvanced || !folded.has(one));

  const toggle = () => {
    const before = node.computeSize()[1];
    node.showAdvanced = !node.showAdvanced;
    node.setSize([node.size[0], node.size[1] + node.computeSize()[1] - before]);
    node.setDirtyCanvas(true, true);
  };
  const button = node.addWidget("button", "advanced", null, toggle, { serialize: false, canvasOnly: true });
  button.serialize = false;
  Object.defineProperty(button, "label", { get: () => (node.showAdvanced ? "hide advanced" : "show advanced"), set() {} });
}
