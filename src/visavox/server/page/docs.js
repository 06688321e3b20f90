// The OpenAPI description, for reading.
import { byId, element, table } from "./dom.js";

const EXAMPLES = { files: "@visitor.webm", to: "Ada King", name: "front-door", identifier: "E-1024" };
const { paths, components } = await (await fetch("openapi.json")).json();

const nameOf = ({ $ref }) => $ref.split("/").at(-1);
const resolved = (schema) => (schema.$ref ? components.schemas[nameOf(schema)] : schema);
const code = (text) => element("code", {}, text);

// The shape of a value, written out like JSON.
function shape(reference, indent = "") {
  const { anyOf, enum: values, items, properties, additionalProperties, type } = resolved(reference);
  if (anyOf) return anyOf.map((each) => shape(each, indent)).join(" | ");
  if (values) return values.map((each) => JSON.stringify(each)).join(" | ");
  if (items) return `[${shape(items, indent)}, …]`;
  if (!properties) return typeof additionalProperties === "object" ? `{name: ${shape(additionalProperties, indent)}, …}` : type;
  const fields = Object.entries(properties).map(([name, each]) => `${indent}  "${name}": ${shape(each, `${indent}  `)}`);
  return `{\n${fields.join(",\n")}\n${indent}}`;
}

function example(method, path, kind, fields, isOpen) {
  const field = fields.map(([name]) => name).find((name) => name in EXAMPLES);
  const json = `-H "Content-Type: application/json" -d '${JSON.stringify({ [field]: EXAMPLES[field] })}'`;
  const body = field && (kind === "form" ? `-F ${field}=${EXAMPLES[field]}` : json);
  const url = new URL(`.${path.replace("{name}", /keys|unlock/.test(path) ? EXAMPLES.name : "ada")}`, location.href);
  return ["curl", method !== "GET" && `-X ${method}`, !isOpen && '-H "Authorization: Bearer $VISAVOX_TOKEN"', body, url].filter(Boolean).join(" ");
}

function describe(path, method, { description, parameters = [], requestBody, responses, security }) {
  const [[type = "", content] = []] = Object.entries(requestBody?.content ?? {});
  const [kind, fields] = [type.includes("form") ? "form" : "JSON", Object.entries(content ? resolved(content.schema).properties : {})];
  const inputs = [...parameters.map((each) => [each.name, each.in, each.description]), ...fields.map(([name, each]) => [name, kind, each.description])];
  const answer = responses[200].content?.["application/json"]?.schema;
  return [
    element("h2", {}, code(`${method} ${path}`)),
    element("p", {}, description),
    element("pre", {}, code(example(method, path, kind, fields, security))),
    ...(inputs.length ? [table(["Input", "In", "Meaning"], inputs)] : []),
    ...(answer ? [element("h3", {}, "Answer"), element("pre", {}, code(shape(answer)))] : []),
  ];
}

for (const [path, operations] of Object.entries(paths)) {
  for (const [method, operation] of Object.entries(operations)) byId("routes").append(...describe(path, method.toUpperCase(), operation));
}
const problems = Object.entries(paths["/v1/identify"].post.responses).filter(([status]) => status !== "200");
byId("routes").append(
  element("h2", {}, "Errors"),
  element("pre", {}, code(shape(components.schemas.Problem))),
  table(["Status", "Meaning"], problems.map(([status, each]) => [status, each.description])),
);
