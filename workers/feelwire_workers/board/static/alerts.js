import { h } from "./dom.js";
import { between, count, percent } from "./format.js";
import { link } from "./place.js";
import { postList } from "./posts.js";

function details(alert, showReason) {
  const reasons = alert.reasons.map((reason, rank) => h("li", {},
    h(showReason ? "button" : "div", {
      className: "row",
      data: { key: `${alert.id} ${rank}` },
      onclick: showReason && (() => showReason(reason)),
    }, h("q", { dir: "auto" }, reason.text), h("b", {}, reason.estimated && "≈", count(reason.posts)))));
  const { target_id: target, start, end } = alert;
  const zoom = link({ target, compare: null, period: null, start, end });
  return h("div", { className: "alert-body" },
    h("div", {},
      h("h3", {}, "Rising reasons"),
      reasons.length ? h("ol", {}, reasons) : h("p", { className: "muted" }, "No post that is still stored gives one."),
      h("p", { className: "meta" },
        alert.trigger === "surge" && h("span", {}, `${percent(alert.negative_share)} negative, usually ${percent(alert.usual_negative_share)}`),
        alert.emotion !== "none" && h("span", {}, `mostly ${alert.emotion}`),
        h("a", { href: zoom, data: { key: `${alert.id} zoom` } }, "Look at this period"))),
    alert.examples.length > 0 && postList(alert.examples, "compact"));
}

// The latest is open; the others are a line each.
export function alertList(alerts, showReason) {
  return alerts.map((alert, index) => h("details", { className: "card alert negative", open: index === 0 },
    h("summary", { data: { key: alert.id } },
      h("span", { className: "badge" }, alert.trigger === "viral" ? "Viral post" : "Spike"),
      h("h2", {}, h("bdi", {}, alert.target), `: ${alert.headline}`),
      h("span", { className: "muted" }, between(alert))),
    details(alert, showReason)));
}
