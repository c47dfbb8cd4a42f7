// Reading and changing the workflow, through reroutes, bypassed nodes, primitives and the walls of subgraphs.
// The frontend's `graphToPrompt` knows all that too, but it makes other nodes upload files and take snapshots.
import { app } from "./comfy.js";

const MUTED = 2;
const BYPASSED = 4;
export const DEEPEST = 64; // the frontend lets links form a loop

export const activeTab = () => app.extensionManager.workflow.activeWorkflow;

// Each node with the id that it has in a run, such as 4:7 in a subgraph.
export function* everyNode(graph = app.rootGraph ?? app.graph, prefix = "") {
  for (const node of graph.nodes) {
    yield [`${prefix}${node.id}`, node];
    if (node.isSubgraphNode?.()) yield* everyNode(node.subgraph, `${prefix}${node.id}:`);
  }
}

const findNode = (isIt) => [...everyNode()].find(([, node]) => isIt(node)) ?? [];
export const runIdOf = (node) => findNode((one) => one === node)[0];

// Undo makes every node anew, so what outlasts a node remembers its address.
export const addressOf = (node) => `${node.graph.isRootGraph ? "" : node.graph.id}:${node.id} ${node.type}`;
export const nodeAt = (address) => findNode((one) => addressOf(one) === address)[1];

// What feeds an input: `{ node, slot }`, or the `{ widget }` that holds its value, or nothing.
export const feedOf = (node, name) => feedAt(node, node.findInputSlot(name), 0);

function feedAt(node, slot, depth) {
  const { getInputLink } = node.isSubgraphNode?.() ? LGraphNode.prototype : node; // a subgraph's own leads inside
  const link = slot >= 0 && depth < DEEPEST && getInputLink.call(node, slot);
  return link ? startOf(link, node.graph, depth + 1) : undefined;
}

function startOf(link, graph, depth) {
  const slot = link.origin_slot;
  if (link.originIsIoNode) {
    const [, outer] = findNode((one) => one.subgraph === graph);
    const widget = outer?.getWidgetFromSlot(outer.inputs[slot]);
    return outer && (feedAt(outer, slot, depth) ?? (widget && { widget }));
  }
  const node = graph.getNodeById(link.origin_id);
  if (!node || node.mode === MUTED) return undefined;
  if (node.mode === BYPASSED) {
    const fits = (input) => input?.type === link.type;
    return feedAt(node, fits(node.inputs[slot]) ? slot : node.inputs.findIndex(fits), depth);
  }
  if (node.isSubgraphNode?.()) {
    const inner = node.resolveSubgraphOutputLink(slot)?.link;
    return inner && startOf(inner, node.subgraph, depth);
  }
  if (node.type.startsWith("Primitive") && node.widgets?.length === 1 + !!node.widgets?.[0]?.linkedWidgets) {
    return feedAt(node, node.findInputSlot("value"), depth) ?? { widget: node.widgets[0] };
  }
  return node.isVirtualNode ? feedAt(node, slot, depth) : { node, slot };
}

// The widget that holds an input's value. There is none if another node computes it.
export function widgetFor(node, name) {
  const feed = feedOf(node, name);
  return feed ? feed.widget : node.widgets?.find((one) => one.name === name);
}

export const valueOf = (node, name) => widgetFor(node, name)?.value;
export const valuesOf = (node, names) => Object.fromEntries(names.map((name) => [name, valueOf(node, name)]));

// Sets values, each `[node, { name: value }]`, as one step of undo. It also marks the workflow as changed.
export function change(...changes) {
  app.canvas.emitBeforeChange();
  try {
    for (const [node, values] of changes) {
      for (const [name, value] of Object.entries(values)) {
        const widget = widgetFor(node, name);
        if (!widget || widget.value === value) continue;
        widget.value = value;
        widget.callback?.(value);
      }
    }
  } finally {
    app.canvas.emitAfterChange();
    app.canvas.setDirty(true, true);
  }
}

// A number that changes with the node's values and with all that feeds it. Seeds change by themselves after each run.
export function signatureOf(node, withSeeds = false, known = new Map()) {
  if (!known.has(node)) {
    known.set(node, 0);
    const counts = (one) => one.serialize !== false && one.options?.serialize !== false && (withSeeds || !one.name?.endsWith("seed"));
    const values = (node.widgets ?? []).filter(counts).map((one) => valueOf(node, one.name));
    const feeds = node.inputs.map((_, slot) => feedAt(node, slot, 0)).map((one) => one?.node && [signatureOf(one.node, withSeeds, known), one.slot]);
    known.set(node, hash(JSON.stringify([node.type, values, feeds])));
  }
  return known.get(node);
}

// The same for what comes in at an input.
export function signatureAt(node, name) {
  const feed = feedOf(node, name);
  return feed?.node && `${signatureOf(feed.node)}.${feed.slot}`;
}

function hash(text) {
  const PRIME = 2 ** 45 - 55; // small enough that the products stay exact
  let sum = 0;
  for (let index = 0; index < text.length; index++) sum = (sum * 131 + text.charCodeAt(index)) % PRIME;
  return sum;
}
