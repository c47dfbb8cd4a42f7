// The default canvas shows every input of a node. This folds the advanced ones away, as Nodes 2.0 does by itself.

export function foldAdvanced(node) {
  const advanced = node.widgets?.filter((one) => one.options?.advanced) ?? [];
  if (!advanced.length) return;
  for (const widget of advanced) {
    const isConnected = () => node.inputs.some((input) => input.widget?.name === widget.name && input.link != null);
    Object.defineProperty(widget, "advanced", { get: () => !isConnected(), set() {}, configurable: true });
  }
  node.getLayoutWidgets = () => node.widgets.filter((one) => !one.hidden && (!one.advanced || node.showAdvanced));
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
