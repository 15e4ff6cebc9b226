// Several targets side by side.
import { get } from "./api.js";
import { legend, netChart } from "./charts.js";
import { card, h, slot, table } from "./dom.js";
import { count, interval, mainEmotion, percent, signed, toneOf } from "./format.js";
import { link } from "./place.js";
import { toolbar } from "./toolbar.js";

const HEADINGS = ["Target", "Net", "95% interval", "Posts", "Negative", "Reposts", "Emotion", "Top complaint"];

function row({ id, name, mood }, complaint) {
  return [
    h("a", { href: link({ target: id, compare: null }), dir: "auto", data: { key: id } }, name),
    h("b", { className: `tone ${toneOf(mood)}` }, signed(mood.net)),
    mood.posts ? interval(mood) : "–",
    count(mood.posts),
    mood.posts ? percent(mood.negative / mood.posts) : "–",
    count(mood.reposts),
    mainEmotion(mood)?.[0] ?? "–",
    complaint ? h("q", { dir: "auto" }, complaint) : "–",
  ];
}

export function comparePage(ids) {
  const head = toolbar(["targets", "series", "reasons", "posts"], ids);
  const net = netChart();
  const names = slot((names) => legend(names.map((name, rank) => [name, `series-${rank}`])));
  const figures = slot((targets, complaints) =>
    table(HEADINGS, targets.map((target, index) => row(target, complaints[index]))));
  return {
    content: [head, card("Net sentiment", names, net), card("Side by side", null, figures)],
    async load(period) {
      const [targets, ...reasons] = await Promise.all([
        get("series", { ...period, target: ids }),
        ...ids.map((target) => get("reasons", { ...period, target })),
      ]);
      return () => {
        head.show("Comparison", period);
        names.show(targets.map(({ name }) => name));
        net.show(targets);
        figures.show(targets, reasons.map(([first]) => first?.text), link());
      };
    },
  };
}
