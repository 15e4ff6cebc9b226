// Every target at a glance, under the latest alerts.
import { alertSlot } from "./alerts.js";
import { get } from "./api.js";
import { topComplaints } from "./complaints.js";
import { button, empty, h, slot } from "./dom.js";
import { change, count, counted, mainEmotion, percent, signed, toneOf } from "./format.js";
import { go, link } from "./place.js";
import { toolbar } from "./toolbar.js";

const PAGE = 24;
const MOST_COMPARED = 6;
const SEARCHED_ABOVE = 8;

function trend(steps) {
  const tallest = Math.max(3, ...steps.flat());
  const bar = (tone, posts) => h("i", { className: tone, style: { height: percent(posts / tallest) } });
  return h("div", { className: "trend", role: "img", ariaLabel: "Positive and negative posts over time" },
    steps.map(([positive, negative]) =>
      h("span", {}, h("span", {}, bar("positive", positive)), h("span", {}, bar("negative", negative)))));
}

function summary({ id, name, mood, before, trend: steps }, complaints, compared, toggle) {
  const [emotion, felt] = mainEmotion(mood) ?? [];
  const checked = compared.includes(id);
  const disabled = !checked && compared.length >= MOST_COMPARED;
  return h("article", { className: "card target" },
    h("div", { className: "card-head" },
      h("h2", { dir: "auto" }, h("a", { href: link({ target: id }), data: { key: id } }, name)),
      h("label", { className: "muted" },
        h("input", { type: "checkbox", checked, disabled, ariaLabel: `Compare ${name}`, data: { key: `compare ${id}` }, onchange: () => toggle(id) }),
        "Compare")),
    mood.posts ? [
      h("p", {}, h("span", { className: `figure tone ${toneOf(mood)}` }, signed(mood.net)),
        h("span", { className: "muted" }, " net sentiment")),
      trend(steps),
      h("p", { className: "meta" },
        h("span", {}, counted(mood.posts, "post")),
        h("span", {}, `${percent(mood.negative / mood.posts)} negative`),
        emotion && h("span", {}, `${percent(felt / mood.posts)} ${emotion}`),
        change(mood, before) && h("span", {}, change(mood, before))),
      mood.negative > 0 && h("div", { className: "complaint" }, h("h3", {}, "Top complaint"), complaints.line(id)),
    ] : empty("No posts in this period."));
}

export function overviewPage(refresh) {
  let compared = [], offset = 0;
  const head = toolbar(["targets"]);
  const alerts = alertSlot(refresh);
  const search = h("input", { type: "search", placeholder: "Find a target", ariaLabel: "Find a target", oninput: () => turn(0) });
  function toggle(id) {
    compared = compared.includes(id) ? compared.filter((other) => other !== id) : [...compared, id];
    refresh();
  }
  function turn(to) {
    offset = to;
    refresh();
  }
  const complaints = topComplaints();
  const cards = slot(({ total, targets }) => [
    h("div", { className: "targets" }, targets.map((target) => summary(target, complaints, compared, toggle))),
    !total && empty("No target has such a name."),
    total > PAGE && h("div", { className: "controls" },
      offset > 0 && button("Previous", () => turn(offset - PAGE)),
      offset + PAGE < total && button("Next", () => turn(offset + PAGE)),
      h("span", { className: "muted" }, `${count(offset + 1)} to ${count(offset + targets.length)} of ${count(total)}`)),
    compared.length > 0 && h("div", { className: "controls tray" }, compared.length > 1
      ? button(`Compare ${compared.length} targets`, () => go({ compare: compared }), "compare")
      : "Tick another target to compare."),
  ]);
  return {
    content: [head, alerts, search, cards],
    async load(period) {
      const name = search.value;
      const [overview, found] = await Promise.all([
        get("targets", { ...period, search: name, offset, limit: PAGE }),
        alerts.load(period),
      ]);
      await complaints.check(overview.targets);
      return () => {
        search.hidden = !name && overview.total <= SEARCHED_ABOVE;
        head.show("All targets", period);
        alerts.show(found);
        complaints.update(overview.targets, period);
        cards.show(overview, compared, link());
      };
    },
  };
}
