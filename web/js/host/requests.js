// Questions to the pack's routes. Answers are shared by all editors, and outlast undo.
import { api } from "./comfy.js";

const KEPT = 300; // answers; a few are pictures of about 300 kB
const answers = new Map();
let epoch = 0; // rises when files may have changed
let isHeld = false;

export const tempUrl = (filename) => api.apiURL(`/view?${new URLSearchParams({ filename, subfolder: "scenemate", type: "temp" })}`);

// While the artist drags, nothing is asked.
export const holdRequests = (held) => (isHeld = held);

export function watchFiles() {
  const doubt = () => epoch++;
  window.addEventListener("focus", doubt);
  api.addEventListener("execution_start", doubt);
  api.addEventListener("reconnected", () => [...answers.keys()].forEach(forget)); // a restart empties the temp folder
}

function forget(key) {
  URL.revokeObjectURL(answers.get(key).value?.url ?? "");
  answers.delete(key);
}

async function post(route, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await api.fetchApi(`/scenemate/${route}`, { method: "POST", headers, body: JSON.stringify(body), timeoutMs: null });
  if (!response.ok) throw new Error(`ComfyUI answered ${response.status}. Its log may say why.`);
  if (response.headers.get("Content-Type") !== "image/jpeg") return response.json();
  const url = URL.createObjectURL(await response.blob());
  await Object.assign(new Image(), { src: url }).decode(); // or it would flicker when it is first shown
  return { value: { url, ...JSON.parse(response.headers.get("X-SceneMate")) } };
}

// One editor's questions. It asks the same at each refresh, until the answer is there.
export class Asker {
  #topics = new Map();

  constructor(onAnswer) {
    this.onAnswer = onAnswer;
  }

  // `{ value }`, `{ error }`, or `{}` for not yet. On one topic only one question is out, and only after it has stood
  // for `rest` milliseconds. An answer that `expires` is asked for again when files may have changed, as errors are.
  ask(topic, route, body, { rest = 0, expires = false } = {}) {
    const key = `${route} ${JSON.stringify(body)}`;
    const known = answers.get(key);
    if (known) answers.delete(key), answers.set(key, known);
    if (known && (known.isOut || known.epoch === epoch || !(expires || known.error))) return known;

    const state = this.#topics.get(topic) ?? this.#topics.set(topic, {}).get(topic);
    if (state.key !== key) Object.assign(state, { key, since: performance.now() });
    if (!isHeld && !state.isOut && performance.now() - state.since >= rest) this.#send(state, key, route, body);
    return known ?? {};
  }

  async #send(state, key, route, body) {
    const asked = epoch;
    answers.set(key, { ...answers.get(key), isOut: true });
    state.isOut = true;
    const answer = await post(route, body).catch((error) => ({ error: error instanceof TypeError ? "ComfyUI does not answer." : error.message }));
    state.isOut = false;
    answers.set(key, { ...answer, epoch: asked });
    if (answers.size > KEPT) forget(answers.keys().next().value);
    this.onAnswer();
  }
}
