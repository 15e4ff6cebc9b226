// Each target's largest negative reason. It costs a request, so they come one at a time, and are
// asked for again only once a minute, or when the count falls, as it does on a deletion.
import { get } from "./api.js";
import { h } from "./dom.js";
import { link } from "./place.js";

const KEPT_MS = 60_000;

export function topComplaints() {
  const known = new Map();
  let chosen, latest = 0;
  function entry(id) {
    if (!known.has(id)) known.set(id, { line: h("p", { className: "muted" }, "…"), at: 0 });
    return known.get(id);
  }
  async function update(targets, period) {
    const turn = ++latest;
    if (chosen !== link()) known.clear();
    chosen = link();
    for (const { id, mood } of targets) {
      if (mood.negative < entry(id).negative) entry(id).at = 0;
      entry(id).negative = mood.negative;
      if (!mood.negative || Date.now() - entry(id).at < KEPT_MS) continue;
      const reasons = await get("reasons", { ...period, target: id }).catch(() => null);
      if (turn !== latest || !reasons) return; // the page's own requests report a failure
      entry(id).at = Date.now();
      entry(id).line.replaceChildren(reasons.length ? h("q", { dir: "auto" }, reasons[0].text) : "No reason is given.");
    }
  }
  return { update, line: (id) => entry(id).line };
}
