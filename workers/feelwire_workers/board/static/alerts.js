import { get } from "./api.js";
import { button, h, slot } from "./dom.js";
import { between, count, percent } from "./format.js";
import { link } from "./place.js";
import { postList } from "./posts.js";

const FIRST_SHOWN = 4;
const MOST_SHOWN = 99;

function details(alert, showReason) {
  const surge = alert.trigger === "surge";
  const reasons = alert.reasons.map((reason, rank) => h("li", {},
    h(showReason ? "button" : "div", {
      className: "row",
      data: { key: `${alert.id} ${rank}` },
      onclick: showReason && (() => showReason(reason)),
    }, h("q", { dir: "auto" }, reason.text), surge && h("b", {}, reason.estimated && "≈", count(reason.posts)))));
  const { target_id: target, start, end } = alert;
  const zoom = link({ target, compare: null, period: null, start, end });
  return h("div", { className: "alert-body" },
    h("div", {},
      h("h3", {}, surge ? "Rising reasons" : "Its reason"),
      reasons.length ? h("ol", {}, reasons) : h("p", { className: "muted" }, "No post that is still stored gives one."),
      h("p", { className: "meta" },
        surge && h("span", {}, `${percent(alert.negative_share)} negative, usually ${percent(alert.usual_negative_share)}`),
        alert.emotion !== "none" && h("span", {}, `main emotion: ${alert.emotion}`),
        h("a", { href: zoom, data: { key: `${alert.id} zoom` } }, "Look at this period"))),
    alert.examples.length > 0 && postList(alert.examples, "compact"));
}

// The latest is open; the others are a line each.
function alertList(alerts, showReason) {
  return alerts.map((alert, index) =>
    h("details", { className: "card alert negative", open: index === 0 },
      h("summary", { data: { key: alert.id } },
        h("span", { className: "badge" }, alert.trigger === "viral" ? "Viral post" : "Spike"),
        h("h2", {}, h("bdi", {}, alert.target), `: ${alert.headline}`),
        h("span", { className: "muted" }, between(alert))),
      details(alert, showReason)));
}

export function alertSlot(refresh, showReason) {
  let limit = FIRST_SHOWN;
  function more() {
    limit = Math.min(limit * 3, MOST_SHOWN);
    refresh();
  }
  const element = slot((found) => [
    alertList(found.slice(0, limit), showReason),
    found.length > limit && (limit < MOST_SHOWN
      ? h("p", {}, button("Earlier alerts", more))
      : h("p", { className: "muted" }, "For earlier alerts, choose an earlier period.")),
  ], "slot alerts");
  const { show } = element;
  element.show = (found) => show(found, limit, link());
  element.load = (parameters, fewest = 0) => get("alerts", { ...parameters, limit: Math.max(limit + 1, fewest) });
  return element;
}
