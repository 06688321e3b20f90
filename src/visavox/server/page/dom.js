// Elements are built from nodes and strings, never from HTML, so that names stay text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const fill = (parent, ...children) => parent.replaceChildren(...children.filter(Boolean));

export const button = (text, onclick, ariaLabel = null) => element("button", { type: "button", onclick, ariaLabel }, text);

// On a phone, a stacked table shows each row as a card, and each cell with its heading.
export function table(headings, rows, className = "stacked") {
  const cell = (content, index) => {
    const made = element("td", {}, content);
    made.dataset.heading = headings[index];
    return made;
  };
  const head = element("tr", {}, ...headings.map((heading) => element(heading ? "th" : "td", {}, heading)));
  const body = rows.map((cells) => element("tr", {}, ...cells.map(cell)));
  return element("table", { className }, element("thead", {}, head), element("tbody", {}, ...body));
}

export const quiet = (text) => element("p", { className: "quiet" }, text);

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const counted = (number) => number.toLocaleString("en");

export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const localTime = (iso) => clock.format(new Date(iso));

export const sampleCounts = (counts) =>
  Object.entries(counts).filter(([, count]) => count).map(([modality, count]) => `${count} ${modality}`).join(", ");

// The style sheets shrink a name until its longest word fits on a line.
export function fitted(holder) {
  holder.style.setProperty("--letters", Math.max(1, ...holder.textContent.split(/[\s-]/).map((word) => word.length)));
  return holder;
}

// Shows the parts of `root` whose data-when names this state, and hides its other such parts.
export function showState(root, state) {
  root.dataset.state = state;
  for (const part of root.querySelectorAll("[data-when]")) part.hidden = !part.dataset.when.split(" ").includes(state);
}

// The second tap of a double tap lands on whatever the first one brought up.
export const isDoubleTap = (since) => performance.now() - since < 600;
