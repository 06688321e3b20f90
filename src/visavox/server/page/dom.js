// Elements are built from nodes and strings, never from HTML, so that names stay text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function table(headings, rows) {
  const row = (tag) => (cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const head = element("thead", {}, row("th")(headings));
  return element("div", { className: "scroll" }, element("table", {}, head, element("tbody", {}, ...rows.map(row("td")))));
}

export const quiet = (text) => element("p", { className: "quiet" }, text);

export const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

export const sampleCounts = (counts) =>
  Object.entries(counts).filter(([, count]) => count).map(([modality, count]) => `${count} ${modality}`).join(", ");

export function showError(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}
