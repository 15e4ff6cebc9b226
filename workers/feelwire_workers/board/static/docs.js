// Shows openapi.json, with a form to try each request.
import { request } from "./api.js";
import { h, table } from "./dom.js";
import { startTheme } from "./theme.js";

function typeOf(schema = {}) {
  if (schema.$ref) return schema.$ref.split("/").pop();
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(", ")}]`;
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties)}`;
  return schema.format ?? schema.type ?? "text";
}

function operation(path, { description, parameters = [], responses }) {
  const output = h("pre", { hidden: true, tabIndex: 0 });
  async function send(event) {
    event.preventDefault();
    const given = [...new FormData(event.target)].filter(([, value]) => value);
    try {
      const text = await (await request(path.replace("/api/v1/", ""), Object.fromEntries(given))).text();
      output.textContent = path.endsWith(".csv") ? text : JSON.stringify(JSON.parse(text), null, 2);
    } catch (error) {
      output.textContent = error.message;
    }
    output.hidden = false;
  }
  const rows = parameters.map(({ name, required, schema, description }) => [
    h("code", {}, name),
    [typeOf(schema).replace(" | null", ""), h("div", { className: "muted" }, description)],
    h("input", { name, required, ariaLabel: name, placeholder: schema.default ?? "" }),
  ]);
  const [kind, { schema }] = Object.entries(responses[200].content)[0];
  return h("form", { className: "card", onsubmit: send },
    h("h2", {}, h("code", {}, `GET ${path}`)),
    h("p", {}, description),
    h("p", { className: "muted" }, `Answers with ${typeOf(schema)} (${kind}).`),
    rows.length > 0 && table(["Parameter", "Type", "Value"], rows),
    h("p", {}, h("button", { className: "button" }, "Send")),
    output);
}

function shape(name, { description, properties }) {
  const rows = Object.entries(properties).map(([key, schema]) => [h("code", {}, key), typeOf(schema)]);
  return h("details", { className: "card" },
    h("summary", {}, name), h("p", { className: "muted" }, description), table(["Field", "Type"], rows));
}

startTheme();
const { paths, components } = await (await fetch("openapi.json")).json();
document.getElementById("page").append(
  ...Object.entries(paths).map(([path, { get }]) => operation(path, get)),
  h("h2", {}, "Answers"),
  ...Object.entries(components.schemas)
    .filter(([name]) => !name.includes("ValidationError"))
    .map(([name, schema]) => shape(name, schema)));
