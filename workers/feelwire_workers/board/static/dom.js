// Every node is built here, and a string only ever becomes a text node.

const flat = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function h(tag, { style, data, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style ?? {})) element.style.setProperty(name, value);
  Object.assign(element.dataset, data);
  element.append(...flat(children));
  return element;
}

export const empty = (...words) => h("p", { className: "empty" }, words);

export const button = (text, onclick, key = text) =>
  h("button", { type: "button", className: "button", data: { key }, onclick }, text);

export function card(title, controls, ...content) {
  return h("section", { className: "card" },
    h("div", { className: "card-head" }, h("h2", {}, title), controls), content);
}

export function table(headings, rows) {
  return h("div", { className: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell)))))));
}

export function choices(label, options, chosen, choose) {
  return h("div", { className: "choices", role: "group", ariaLabel: label },
    Object.entries(options).map(([value, text]) => h("button", {
      type: "button",
      ariaPressed: String(value === chosen),
      data: { key: `${label} ${value}` },
      onclick: () => choose(value),
    }, text)));
}

// A part of the page that is rebuilt only when its data changes, and keeps the keyboard's
// place and what the viewer has opened or closed.
export function slot(build, className = "slot") {
  const element = h("div", { className });
  const opened = new Map();
  let shown;
  element.show = (...data) => {
    const next = JSON.stringify(data);
    if (next === shown) return;
    shown = next;
    const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
    element.replaceChildren(...flat([build(...data)]));
    for (const summary of element.querySelectorAll("summary[data-key]")) {
      const { parentElement: details, dataset } = summary;
      details.open = opened.get(dataset.key) ?? details.open;
      summary.onclick = () => { opened.set(dataset.key, !details.open); };
    }
    const keyed = [...element.querySelectorAll("[data-key]")];
    keyed.find((node) => node.dataset.key === key)?.focus({ preventScroll: true });
  };
  return element;
}
