// Place Subject: the scene with the cut-out in it. A drag moves a sketch; once it rests, the server pastes for real.
import { change, feedOf, valueOf, valuesOf } from "../host/graph.js";
import { tempUrl } from "../host/requests.js";
import { fetchInput, isFetching } from "../host/runs.js";
import { sceneAt } from "../host/scene.js";
import { subjectAt } from "../host/subject.js";
import { between, boxAt, boxOf, FIELDS, Frame, moved, opposite, pointIn } from "./boxes.js";
import { Dials, DIALS } from "./dials.js";
import { Editor, refreshAll } from "./editor.js";
import { button, html, pathOf, row, set, svg, visible } from "./elements.js";
import { FRONT_HINT, frontOf } from "./front.js";
import { drawDots, readClicks, withClick, writeClicks } from "./marks.js";
import { asTall, fallen, posed, turned } from "./pose.js";
import { clamp, Stage } from "./stage.js";

const POSE = [...FIELDS, "view", "turn", "mirror"];
const OTHERS = ["aim_shadow", "shadow_x", "shadow_y", "use_white", "white_x", "white_y", "lock_colour", "match_light", ...DIALS];
const REST = 250; // milliseconds
const SNAP = 15; // degrees
const LARGEST = 3; // in the scene's longer side, as in models/imaging/placement.py
const TOOLS = {
  move: { label: "Move", key: "v", hint: "Drag the subject, a corner, the top handle or the yellow dot." },
  shadow: { label: "Shadow", key: "s", hint: "Click where the shadow of its top should fall.", cleared: { aim_shadow: false } },
  front: { label: "In front", key: "f", hint: FRONT_HINT, cleared: { in_front: "" } },
  white: { label: "White", key: "w", hint: "Click something white that is in the same light.", cleared: { use_white: false } },
};
const KEYS = "Arrows move (Shift: farther), + and − scale, Q and E turn, M mirrors, N and P change the view. V, S, F and W pick a tool; Enter clicks, Delete clears. The wheel zooms.";

let clips = 0;

export class PlaceEditor extends Editor {
  tool = "move";
  #pasted; // the last real paste, which stays up while only the light changes

  constructor(findNode, isLarge) {
    super("place", findNode, isLarge);
    const [image, handle] = [(name) => svg("image", { class: name, preserveAspectRatio: "none" }), (name) => svg("circle", { class: "handle", "data-handle": name })];
    const clip = `scenemate-clip-${clips++}`;
    Object.assign(this, { shadow: image("cast"), cutout: image("cutout"), front: set(image("front"), { "clip-path": `url(#${clip})` }), paste: image("paste") });
    Object.assign(this, { clip: svg("path"), outline: svg("path", { class: "edge" }), dots: svg("g"), ray: svg("path", { class: "ray" }) });
    Object.assign(this, { frame: new Frame(), turner: handle("turn"), tip: handle("shadow"), white: handle("white") });
    const sketch = (this.sketch = svg("g", {}, svg("clipPath", { id: clip }, this.clip), this.shadow, this.cutout, this.front));
    this.stage = new Stage(this, `The scene. ${KEYS}`, sketch, this.paste, this.outline, this.ray, this.frame.element, this.turner, this.tip, this.white, this.dots);

    const act = (label, title, action) => button(label, title, () => (action(), this.stage.focus(), refreshAll()));
    this.tools = Object.entries(TOOLS).map(([name, { label, key }]) => Object.assign(act(label, `${label} (${key.toUpperCase()})`, () => (this.tool = name)), { name }));
    this.clear = act("Clear", "Take away what this tool has set (Delete)", () => this.commit(TOOLS[this.tool].cleared));
    this.viewLabel = html("span");
    this.posers = [act("‹", "Previous view (P)", () => this.commit(this.#stepped(-1))), act("›", "Next view (N)", () => this.commit(this.#stepped(1))), act("Mirror", "Mirror (M)", () => this.commit(this.#mirrored()))];
    this.fetch = button("Run up to here", "Runs only the nodes that make the subject", () => fetchInput(this.node, "subject", "subject"));
    const views = [this.posers[0], this.viewLabel, ...this.posers.slice(1)];
    if (isLarge) this.dials = new Dials(this);
    const foot = isLarge ? [this.dials.element, row(this.status, this.fetch), html("div", { className: "scenemate-keys" }, KEYS)] : [row(...views, html("i"), this.fetch, this.enlarger()), this.status];
    this.element.append(row(...this.tools, this.clear, ...(isLarge ? [html("i"), ...views] : [])), this.stage.element, ...foot);
  }

  // A Box Mask on the `box` input holds the box in place of this node.
  #boxMask(node) {
    const source = feedOf(node, "box")?.node;
    return source?.type === "SceneMateBoxMask" && !feedOf(source, "detections") ? source : undefined;
  }

  read(node) {
    const [picture, subject] = [sceneAt(this.asker, node, "image"), subjectAt(this.asker, node, "subject")];
    const linked = feedOf(node, "box") && boxOf((this.#boxMask(node) && valueOf(this.#boxMask(node), "box")) ?? {});
    const values = { ...valuesOf(node, [...POSE, ...OTHERS]), ...linked, ...this.stage.draft };
    const clicks = valueOf(node, "in_front");
    const state = { picture, values, tool: this.tool, clicks: readClicks(clicks), count: subject.views?.length ?? 0, needsRun: subject.needsRun, isFetching: isFetching() };
    if (!picture.url) return state;
    const front = frontOf(this.asker, picture.scene, clicks);
    Object.assign(state, { outline: front.value?.outline, error: front.error ?? subject.error, isPlaced: POSE.every((name) => values[name] !== undefined) });
    if (!state.isPlaced) return { ...state, note: "Another node computes the place, so it cannot be dragged here." };
    if (subject.isMissing) return { ...state, note: "Connect the subject to see it in the scene." };
    if (subject.needsRun) return { ...state, note: "This subject is made by another node, so it shows after a run." };
    if (!subject.views) return { ...state, busy: "Cutting the subject out…" };
    return this.#withSubject(state, subject, front);
  }

  #withSubject(state, { views, finished }, front) {
    const [{ scene }, { values }] = [state.picture, state];
    if (values.view > views.length) return { ...state, error: `There is no view ${values.view}. Step to another.` };
    const pose = Object.fromEntries(POSE.map((name) => [name, values[name]]));
    const chosen = values.view || views.length === 1 ? { value: values.view || 1 } : this.asker.ask("choice", "choice", { scene, views, placement: pose });
    const number = chosen.value ?? Math.min(this.state?.number ?? 1, views.length);
    const fine = chosen.value ? finished(number) : {};
    const view = fine.value ?? views[number - 1];
    const isReady = fine.value && front.value && !this.stage.draft;
    const paste = isReady ? this.asker.ask("paste", "paste", { scene, view, protect: front.value.file, placement: { ...values, view: 0 } }, { rest: REST }) : {};

    const look = JSON.stringify([scene, view.file, pose, front.value?.file, values.aim_shadow, values.shadow_x, values.shadow_y]);
    if (paste.value) this.#pasted = { look, url: paste.value.url };
    const busy = !fine.value ? "Refining the cut-out…" : !front.value ? "Outlining what is in front…" : !paste.value && !this.stage.draft && "Matching the light…";
    const error = state.error ?? chosen.error ?? fine.error ?? paste.error;
    return { ...state, views, number, view, error, busy, note: paste.value?.notes[0], pasted: this.#pasted?.look === look ? this.#pasted.url : undefined };
  }

  get #place() {
    const { view, values } = this.state;
    return view ? posed(view, values).place : boxOf(values);
  }

  // Where the shadow's handle is: at its tip, or beside the feet while it is not aimed.
  get #tip() {
    const { values } = this.state;
    return values.aim_shadow ? [values.shadow_x ?? 0, values.shadow_y ?? 0] : pointIn(this.#place, 0.5, 1).map((at, axis) => at + 14 * this.stage.unit * axis);
  }

  draw(state) {
    const { picture, values, view, tool, error, busy, note } = state;
    this.#drawButtons(state);
    if (!this.stage.showScene(picture, "image")) return this.say("");
    this.say(...(error ? [error, "error"] : busy ? [busy, "busy"] : note ? [note, "note"] : [TOOLS[tool].hint]));
    const whole = { width: picture.scene.size[0], height: picture.scene.size[1] };
    visible(set(this.paste, { ...whole, href: state.pasted }), state.pasted);
    visible(this.sketch, view && !state.pasted);
    set(this.front, { ...whole, href: picture.url });
    for (const path of [this.clip, this.outline]) set(path, { d: pathOf(state.outline) });
    if (view) {
      const [{ place, matrix }, image] = [posed(view, values), { href: tempUrl(view.file), width: view.size[0], height: view.size[1] }];
      set(this.cutout, { ...image, transform: matrix });
      visible(set(this.shadow, { ...image, transform: fallen(place, this.#tip).multiply(matrix) }), values.aim_shadow && values.shadow);
    }
    this.#drawHandles(state);
  }

  #drawButtons({ values, view, number, count, tool, needsRun, isFetching }) {
    for (const one of this.tools) set(one, { "aria-pressed": one.name === tool });
    this.clear.disabled = !TOOLS[tool].cleared;
    this.viewLabel.textContent = view ? `View ${number} of ${count}` : "No view";
    this.posers.forEach((one, index) => (one.disabled = index < 2 ? count < (view ? 2 : 1) : !view));
    set(this.posers[2], { "aria-pressed": !!values.mirror });
    visible(Object.assign(this.fetch, { disabled: isFetching }), needsRun);
    this.dials?.draw(values);
  }

  #drawHandles({ values, view, tool, clicks, isPlaced }) {
    const { stage } = this;
    const place = isPlaced && this.#place;
    this.frame.draw(stage, tool === "move" && place);
    const hasTip = place && (tool === "move" || tool === "shadow");
    const isShown = [[this.turner, tool === "move" && view], [this.tip, hasTip], [this.ray, hasTip], [this.white, values.use_white], [this.outline, tool === "front"]];
    for (const pair of isShown) visible(...pair);
    drawDots(stage, this.dots, tool === "front" ? clicks : []);
    stage.pin(this.white, [values.white_x ?? 0, values.white_y ?? 0]);
    if (!place) return;
    const top = pointIn(place, 0.5, 0);
    stage.pin(this.turner, [top[0], top[1] - 18 * stage.unit]);
    stage.pin(this.tip, this.#tip, 6);
    set(this.ray, { d: `M${pointIn(place, 0.5, 1)}L${this.#tip}` });
  }

  // The view is fixed by the first move, or another might be chosen for the new place. The shadow goes along.
  #placedIn(box, others = {}) {
    const [{ values, number }, old] = [this.state, this.#place];
    const [from, to, growth] = [pointIn(old, 0.5, 1), pointIn(box, 0.5, 1), box.height / old.height];
    const tip = values.aim_shadow ? aimedAt(this.#tip.map((at, axis) => to[axis] + (at - from[axis]) * growth)) : {};
    return { ...box, ...tip, ...(number && { view: number }), ...others };
  }

  #scaled(factor, shares) {
    const place = this.#place;
    const [shorter, longer] = [Math.min(place.width, place.height), Math.max(place.width, place.height)];
    const allowed = clamp(factor, 4 / shorter, (LARGEST * Math.max(...this.stage.size)) / longer);
    return this.#placedIn(boxAt(pointIn(place, ...shares), shares, [place.width * allowed, place.height * allowed]));
  }

  // Some of the subject stays on the scene.
  #moved(step) {
    const [box, [across, down]] = [moved(this.#place, step), this.stage.size];
    return this.#placedIn({ ...box, x: clamp(box.x, 1 - box.width, across - 1), y: clamp(box.y, 1 - box.height, down - 1) });
  }

  #turned(degrees) {
    const turn = ((Math.round(degrees) + 900) % 360) - 180;
    return this.state.view && this.#placedIn(turned(this.state.view, this.state.values, turn), { turn });
  }

  #mirrored() {
    const { view, values } = this.state;
    return view && this.#placedIn(this.#place, { mirror: !values.mirror, turn: -values.turn || 0 });
  }

  #stepped(step) {
    const { views, number, count, values } = this.state;
    if (!views) return count ? { view: 1 } : undefined;
    const view = ((number - 1 + step + count) % count) + 1;
    return this.#placedIn(asTall(views[view - 1], values, this.#place), { view });
  }

  // Each step of a drag starts again from how things were when it began.
  drag(start, handle) {
    const [before, follow] = [this.state, this.#follower(start, handle)];
    return follow && ((...at) => ((this.state = before), follow(...at)));
  }

  #follower(start, handle) {
    const { tool, values, view, isPlaced } = this.state;
    const { size, unit } = this.stage;
    if (handle === "white" || tool === "white") return (point) => whiteAt(point.map((at, axis) => clamp(at, 0, size[axis] - 1)));
    if (!isPlaced || tool === "front") return undefined;
    if (handle === "shadow" || tool === "shadow") return aimedAt;
    if (handle === "body") return (point) => this.#moved([point[0] - start[0], point[1] - start[1]]);
    const shares = opposite(handle);
    const centre = pointIn(this.#place, ...(shares ?? [0.5, 0.5]));
    const from = (point) => [point[0] - centre[0], point[1] - centre[1]];
    if (handle === "turn") {
      const angle = (point) => (Math.atan2(...from(point).reverse()) * 180) / Math.PI;
      return (point, snaps) => {
        const turn = values.turn + angle(point) - angle(start);
        return this.#turned(snaps ? Math.round(turn / SNAP) * SNAP : turn);
      };
    }
    const along = (point) => from(point)[0] * from(start)[0] + from(point)[1] * from(start)[1];
    if (shares && view) return (point) => this.#scaled(along(point) / along(start), shares);
    return (point) => {
      const box = between(shares ? centre : start, point, size, Math.max(3 * unit, 1));
      return box && this.#placedIn(view ? posed(view, { ...values, ...box }).place : box);
    };
  }

  click(point, isRemoving, handle) {
    const { tool, clicks } = this.state;
    if (tool === "front") this.commit({ in_front: writeClicks(withClick(clicks, point, isRemoving, handle)) });
    else if (tool !== "move") this.commit(isRemoving ? TOOLS[tool].cleared : (tool === "white" ? whiteAt : aimedAt)(point));
  }

  nudge(step) {
    if (!this.state.isPlaced) return undefined;
    if (this.tool === "shadow") return { ...this.stage.draft, ...aimedAt(this.#tip.map((at, axis) => at + step[axis])) };
    return this.tool === "move" ? { ...this.stage.draft, ...this.#moved(step) } : undefined;
  }

  key(key, _, isFar) {
    this.tool = Object.keys(TOOLS).find((name) => TOOLS[name].key === key) ?? this.tool;
    const turn = (sign) => this.#turned(this.state.values.turn + sign * (isFar ? SNAP : 1));
    const scale = (sign) => this.#scaled(1 + sign * Math.max(0.03, 1 / this.#place.height), [0.5, 1]);
    const clear = () => TOOLS[this.tool].cleared;
    const actions = { "+": () => scale(1), "=": () => scale(1), "-": () => scale(-1), q: () => turn(-1), e: () => turn(1), delete: clear, backspace: clear };
    Object.assign(actions, { m: () => this.#mirrored(), n: () => this.#stepped(1), p: () => this.#stepped(-1) });
    const draft = this.state.isPlaced && actions[key]?.();
    return draft && { ...this.stage.draft, ...draft };
  }

  commit(values) {
    const boxMask = this.#boxMask(this.node);
    if (values) change([this.node, values], ...(boxMask && "x" in values ? [[boxMask, { box: boxOf(values) }]] : []));
  }
}

const aimedAt = ([x, y]) => ({ aim_shadow: true, shadow_x: Math.round(x), shadow_y: Math.round(y) });
const whiteAt = ([x, y]) => ({ use_white: true, white_x: Math.floor(x), white_y: Math.floor(y) });
