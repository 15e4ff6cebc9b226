import { h } from "./dom.js";
import { counted, when } from "./format.js";

const LONG = 500;
const AROUND = 150;

const inside = (span, index) => span && span.start <= index && index < span.end;

// Whether a reason's words may still be quoted: their post may have been deleted or edited.
export const stillSaid = (words, posts) =>
  posts.some(({ text, cause }) => cause && Array.from(text).slice(cause.start, cause.end).join("").startsWith(words));

// Offsets count code points, as Python does, and a JavaScript string does not.
function highlighted({ mentions, cause }, characters, from = 0, to = characters.length) {
  const edges = [...mentions, cause ?? []].flatMap(({ start = 0, end = 0 }) => [start, end]);
  const cuts = [...new Set([from, ...edges.filter((edge) => from < edge && edge < to), to])].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((start, index) => {
    let piece = characters.slice(start, cuts[index + 1]).join("");
    if (mentions.some((span) => inside(span, start))) piece = h("b", {}, piece);
    return inside(cause, start) ? h("mark", {}, piece) : piece;
  });
}

// A long post shows the part around its cause or its first mention, and the rest on request.
function words(post) {
  const characters = Array.from(post.text);
  if (characters.length <= LONG) return h("p", { dir: "auto" }, highlighted(post, characters));
  const { start, end } = post.cause ?? post.mentions[0] ?? { start: 0, end: 0 };
  const from = Math.max(0, start - AROUND), to = Math.min(characters.length, end + AROUND, from + LONG);
  return h("details", { className: "long" },
    h("summary", { dir: "auto", data: { key: `all ${post.key}` } },
      h("span", {}, from > 0 && "…", highlighted(post, characters, from, to), to < characters.length ? "… " : " ")),
    h("p", { dir: "auto", tabIndex: 0 }, highlighted(post, characters)));
}

export function postList(posts, className = "") {
  return h("ul", { className: `posts ${className}` }, posts.map((post) =>
    h("li", { className: post.polarity },
      words(post),
      h("p", { className: "meta" },
        h("span", { className: "tone" }, post.polarity),
        post.emotion !== "none" && h("span", {}, post.emotion),
        h("time", { dateTime: post.created_at }, when(post.created_at)),
        post.reposts > 0 && h("span", {}, counted(post.reposts, "repost")),
        post.link && h("a", { href: post.link, target: "_blank", rel: "noreferrer", data: { key: post.key } }, "Original ↗")))));
}
