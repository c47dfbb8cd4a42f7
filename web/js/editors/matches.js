// Find Recurrences: a row for each match, with buttons that write its name into the node's `accept` or `reject`.
import { change, valueOf, widgetFor } from "../host/graph.js";
import { outcomeOf } from "../host/runs.js";
import { Editor } from "./editor.js";
import { button, html, row, set } from "./elements.js";

const VERDICTS = ["accept", "reject"];
const linesOf = (node, verdict) => (valueOf(node, verdict) ?? "").split("\n").map((line) => line.trim()).filter(Boolean);

export class MatchList extends Editor {
  constructor(findNode) {
    super("matches", findNode, false);
  }

  read(node) {
    const matches = [...(outcomeOf(node)?.stages.values() ?? [])].flatMap((output) => output.scenemate_matches ?? []);
    const verdictOn = (name) => VERDICTS.find((verdict) => linesOf(node, verdict).includes(name));
    return matches.map((match) => ({ ...match, verdict: verdictOn(match.name) }));
  }

  draw(matches) {
    this.say("After a run, accept or reject the matches here.");
    this.element.replaceChildren(...(matches.length ? matches.map((match) => this.#row(match)) : [this.status]));
  }

  #row({ number, name, similarity, sure, verdict }) {
    const text = html("span", { title: name }, `${number ?? "–"}: ${similarity.toFixed(2)} ${sure ? "sure" : "doubtful"} ${name.split("/").at(-1)}`);
    const buttons = VERDICTS.map((one) => {
      const element = button(one, `${one} ${name} in the next run`, () => this.#decide(name, one === verdict ? undefined : one));
      return set(Object.assign(element, { disabled: !widgetFor(this.node, one) }), { "aria-pressed": one === verdict });
    });
    return row(text, ...buttons);
  }

  // A second press takes the verdict back.
  #decide(name, chosen) {
    const text = (verdict) => [...linesOf(this.node, verdict).filter((line) => line !== name), ...(verdict === chosen ? [name] : [])].join("\n");
    change([this.node, Object.fromEntries(VERDICTS.map((verdict) => [verdict, text(verdict)]))]);
    this.refresh();
  }
}
