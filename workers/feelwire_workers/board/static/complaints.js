// Each target's largest negative reason. It costs a request, so they come one at a time, and are
// asked for again only once a minute, or when the post that one quotes is gone.
import { get } from "./api.js";
import { h } from "./dom.js";
import { link } from "./place.js";
import { stillSaid } from "./posts.js";

const KEPT_MS = 60_000;

export function topComplaints() {
  const known = new Map();
  let chosen, latest = 0;
  function entry(id) {
    if (!known.has(id)) known.set(id, { line: h("p", { className: "muted" }, "…"), at: 0 });
    return known.get(id);
  }
  async function dropIfGone({ id }) {
    const { reason, line } = entry(id);
    if (!reason || stillSaid(reason.text, await get("posts/by-key", { target: id, key: reason.keys[0] }))) return;
    Object.assign(entry(id), { reason: null, at: 0 });
    line.replaceChildren("…");
  }
  async function update(targets, period) {
    const turn = ++latest;
    if (chosen !== link()) known.clear();
    chosen = link();
    for (const { id, mood } of targets) {
      if (!mood.negative || Date.now() - entry(id).at < KEPT_MS) continue;
      const reasons = await get("reasons", { ...period, target: id }).catch(() => null);
      if (turn !== latest || !reasons) return; // the page's own requests report a failure
      const [reason] = reasons;
      Object.assign(entry(id), { reason, at: Date.now() });
      entry(id).line.replaceChildren(reason ? h("q", { dir: "auto" }, reason.text) : "No reason is given.");
    }
  }
  return { update, check: (targets) => Promise.all(targets.map(dropIfGone)), line: (id) => entry(id).line };
}
