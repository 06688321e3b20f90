// The OpenAPI description, for reading.
import { byId, element, table } from "./dom.js";

const { paths } = await (await fetch("openapi.json")).json();

for (const [path, operations] of Object.entries(paths)) {
  for (const [method, { description, parameters = [], requestBody }] of Object.entries(operations)) {
    const inputs = parameters.map((each) => [each.name, each.in, each.description ?? ""]);
    if (requestBody) inputs.push(["files", "multipart body", "One or more uploads."]);
    const title = element("h3", {}, element("code", {}, `${method.toUpperCase()} ${path}`));
    byId("routes").append(title, element("p", {}, description), inputs.length ? table(["Input", "In", "Meaning"], inputs) : "");
  }
}
const statuses = Object.entries(paths["/v1/identify"].post.responses).map(([status, each]) => [status, each.description]);
byId("routes").append(element("h3", {}, "Statuses"), table(["Status", "Meaning"], statuses));
