// A page's title, its period and its exports.
import { download } from "./api.js";
import { choices, h, slot } from "./dom.js";
import { between, capital } from "./format.js";
import { PERIODS, go, iso, link, place } from "./place.js";

function localInput(name, time) {
  const local = new Date(Date.parse(time) - new Date(time).getTimezoneOffset() * 60_000);
  const input = h("input", { type: "datetime-local", name, required: true, value: iso(local).slice(0, 16) });
  return h("label", {}, name, input);
}

function menu(label, ...content) {
  const details = h("details", { className: "menu", name: "menu" },
    h("summary", { className: "button" }, label), h("div", {}, content));
  details.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    details.open = false;
    details.firstChild.focus();
  };
  return details;
}

function customPeriod({ start, end }, close) {
  function submit(event) {
    event.preventDefault();
    const { From: from, To: to } = event.target.elements;
    to.setCustomValidity(from.value < to.value ? "" : "This must be later than the start.");
    if (!to.reportValidity()) return;
    close();
    go({ period: null, start: iso(from.value), end: iso(to.value) });
  }
  const clear = (event) => event.currentTarget.elements.To.setCustomValidity("");
  return h("form", { onsubmit: submit, oninput: clear },
    localInput("From", start), localInput("To", end), h("button", { className: "button" }, "Show"));
}

export function toolbar(tables, targets = []) {
  let period;
  const title = slot((name, range) => [
    targets.length > 0 && h("a", { className: "quiet", href: link({ target: null, compare: null }), data: { key: "back" } }, "← All targets"),
    h("h1", { dir: "auto" }, name),
    h("p", { className: "muted" }, between(range)),
  ], "title");
  const named = slot((chosen) =>
    choices("Period", PERIODS, chosen, (period) => go({ period, start: null, end: null })));
  const form = slot((range) => customPeriod(range, () => { custom.open = false; }));
  const custom = menu("Dates", form);
  async function save(table) {
    exports.open = false;
    await download({ table, target: targets, ...period }).catch((error) => alert(`No export: ${error.message}.`));
  }
  const exports = menu("Export", tables.map((table) =>
    h("button", { type: "button", className: "row", onclick: () => save(table) }, `${table === "posts" ? "Latest 2,000 posts" : capital(table)} as CSV`)));
  const element = h("div", { className: "toolbar" }, title, h("div", { className: "controls" }, named, custom, exports));
  element.show = (name, range) => {
    period = range;
    document.title = `${name} · feelwire`;
    title.show(name, range);
    named.show(place().period);
    if (!custom.open) form.show(range);
  };
  return element;
}
