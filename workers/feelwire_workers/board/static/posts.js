import { h } from "./dom.js";
import { counted, when } from "./format.js";

const inside = (span, index) => span && span.start <= index && index < span.end;

// Offsets count code points, as Python does, and a JavaScript string does not.
function highlighted({ text, mentions, cause }) {
  const characters = Array.from(text);
  const edges = [...mentions, cause ?? []].flatMap(({ start = 0, end = 0 }) => [start, end]);
  const cuts = [...new Set([0, ...edges, characters.length])].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((start, index) => {
    let piece = characters.slice(start, cuts[index + 1]).join("");
    if (mentions.some((span) => inside(span, start))) piece = h("b", {}, piece);
    return inside(cause, start) ? h("mark", {}, piece) : piece;
  });
}

export function postList(posts, className = "") {
  return h("ul", { className: `posts ${className}` }, posts.map((post) =>
    h("li", { className: post.polarity },
      h("p", { dir: "auto" }, highlighted(post)),
      h("p", { className: "meta" },
        h("span", { className: "tone" }, post.polarity),
        post.emotion !== "none" && h("span", {}, post.emotion),
        h("time", { dateTime: post.created_at }, when(post.created_at)),
        post.reposts > 0 && h("span", {}, counted(post.reposts, "repost")),
        post.link && h("a", { href: post.link, target: "_blank", rel: "noreferrer", data: { key: post.key } }, "Original ↗")))));
}
