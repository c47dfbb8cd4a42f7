// Making elements. Text is only ever set as text, since file names and messages come from a stranger's workflow.
export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children);
  return set(element, attributes);
}

// Only what differs is set, because an image reloads when its address is set again.
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return element;
}

export const visible = (element, isVisible) => element.toggleAttribute("hidden", !isVisible);

export function button(label, title, onclick) {
  const element = html("button", { type: "button", title, onclick }, label);
  return /\p{L}/u.test(label) ? element : set(element, { "aria-label": title });
}

export const row = (...children) => html("div", { className: "scenemate-row" }, ...children);

// An SVG path around polygons, each a flat list of x and y.
export const pathOf = (polygons = []) => polygons.map((points) => `M${points.join(" ")}Z`).join("");
