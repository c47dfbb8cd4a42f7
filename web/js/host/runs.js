// What each node said in the last run of its own tab, and the pictures that runs gave the editors.
import { api, app } from "./comfy.js";
import { activeTab, addressOf, everyNode, runIdOf, signatureAt, signatureOf } from "./graph.js";

const KEPT = 200;
const FETCHERS = { image: ["PreviewImage", "images"], subject: ["SceneMatePreviewSubject", "subject"] };

const runs = new Map(); // by prompt id
const shown = new WeakMap(); // for each tab, its nodes' outcomes by address
const outcomes = new Map(); // by signature: a node that ComfyUI has cached does not say everything again
const pictures = new Map(); // by the signature of what made them

// `{ stages, failure }`. A node that expands has an output for each of its stages.
export const outcomeOf = (node) => shown.get(activeTab())?.get(addressOf(node));

// What came in at an input, or out of the node itself, when a run last had it as it is now.
export const seenAt = (node, name) => pictures.get(name ? signatureAt(node, name) : `${signatureOf(node)}.0`);

export const isFetching = () => [...runs.values()].some((run) => run.isFetch);

// Runs only the nodes before one input. The whole graph is sent, so that ComfyUI keeps the rest in its cache.
export async function fetchInput(node, name, kind) {
  const [prompt, id] = [await app.graphToPrompt(), runIdOf(node)];
  const [[class_type, socket], target] = [FETCHERS[kind], `${id}-${name}`];
  prompt.output[target] = { class_type, inputs: { [socket]: prompt.output[id]?.inputs[name] } };
  try {
    const { prompt_id } = await api.queuePrompt(0, prompt, { partialExecutionTargets: [target] });
    if (runs.has(prompt_id)) runs.get(prompt_id).isFetch = true;
  } catch (error) {
    app.extensionManager.toast.add({ severity: "error", summary: "The nodes before this one cannot run", detail: String(error), life: 12000 });
  }
}

function remember(map, key, value) {
  map.delete(key);
  map.set(key, value);
  if (map.size > KEPT) map.delete(map.keys().next().value);
  return value;
}

// By the time that a run reports, the artist may have changed the graph or the tab.
function snapshot(prompt) {
  const known = new Map();
  const ours = [...everyNode()].filter(([id, node]) => prompt?.output?.[id] && node.type.startsWith("SceneMate"));
  const facts = (node) => ({
    address: addressOf(node),
    signature: signatureOf(node, true, known),
    image: signatureAt(node, "image"),
    scene: signatureAt(node, "scene"),
    subject: signatureAt(node, "subject") ?? `${signatureOf(node)}.0`,
  });
  return { tab: activeTab(), nodes: new Map(ours.map(([id, node]) => [id, facts(node)])) };
}

const HANDLERS = {
  // The first news of a run. From here on, a node shows only what is true of this run.
  execution_cached(run, { nodes }) {
    const before = shown.get(run.tab);
    for (const [id, node] of run.nodes) {
      node.oldNotes = [...(before?.get(node.address)?.stages.values() ?? [])].flatMap((one) => one.scenemate_notes ?? []);
      node.outcome = remember(outcomes, node.signature, (nodes.includes(id) && outcomes.get(node.signature)) || { stages: new Map() });
    }
    shown.set(run.tab, new Map([...run.nodes.values()].map((node) => [node.address, node.outcome])));
  },
  executed(run, { node: stage, display_node, output }) {
    const [id, fetched] = String(display_node ?? stage).split(/-(?=[a-z]+$)/);
    const node = run.nodes.get(id);
    if (!node?.outcome || !output) return;
    const picture = fetched && fetched !== "subject" ? output.images?.[0] : output.scenemate_picture?.[0];
    if (picture) remember(pictures, node.image ?? node.scene, picture);
    if (output.scenemate_views) remember(pictures, node.subject, output.scenemate_views[0]);
    if (fetched) return;
    node.outcome.stages.set(stage, output);
    for (const note of new Set(output.scenemate_notes)) {
      if (!node.oldNotes.includes(note)) app.extensionManager.toast.add({ severity: "warn", summary: "SceneMate", detail: note, life: 12000 });
      node.oldNotes.push(note);
    }
  },
  execution_error: (run, { node_id, exception_message }) => end(run, node_id, { error: exception_message.trim() }),
  execution_interrupted: (run, { node_id }) => end(run, node_id, { isCancelled: true }),
  execution_success: (run) => end(run),
};

function end(run, id, failure) {
  const outcome = run.nodes.get(String(id))?.outcome;
  if (outcome) Object.assign(outcome, { stages: new Map(), failure });
  runs.delete(run.id);
}

// No event says which tab a run came from, so it is noted as the run is queued.
export function followRuns() {
  const queuePrompt = api.queuePrompt;
  let inParts; // the last run with a Load Scenes, which queues a large folder's further parts by itself
  const waiting = new Set(); // a run's first events may overtake the answer that names it
  api.queuePrompt = async function (number, prompt, ...others) {
    const [run, early] = [snapshot(prompt), []];
    waiting.add(early);
    try {
      const answer = await queuePrompt.call(this, number, prompt, ...others);
      runs.set((run.id = answer.prompt_id), run);
      if ([...run.nodes.values()].some((node) => node.address.endsWith("LoadScenes"))) inParts = run;
      for (const [type, detail] of early) if (detail.prompt_id === run.id) HANDLERS[type](run, detail);
      return answer;
    } catch (error) {
      shown.delete(run.tab);
      throw error;
    } finally {
      waiting.delete(early);
    }
  };
  for (const [type, handler] of Object.entries(HANDLERS)) {
    api.addEventListener(type, ({ detail }) => {
      const isPart = type === "execution_cached" && inParts && !waiting.size && !runs.has(detail.prompt_id);
      if (isPart) runs.set(detail.prompt_id, { ...inParts, id: detail.prompt_id });
      if (runs.has(detail.prompt_id)) handler(runs.get(detail.prompt_id), detail);
      else waiting.forEach((early) => early.push([type, detail]));
    });
  }
  api.addEventListener("reconnected", () => [pictures, outcomes].forEach((one) => one.clear())); // a restart empties the temp folder
}
