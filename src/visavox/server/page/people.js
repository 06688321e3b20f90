// The list of people.
import { inPath } from "./api.js";
import { action, ask, call, go, notify } from "./desk.js";
import { headcount, refreshDirectory, search } from "./directory.js";
import { button, byId, counted, element, fill, sampleCounts } from "./dom.js";

const PAGE = 100;
let page = 0;

export async function showPeople() {
  await refreshDirectory();
  list();
}

// Resolves with whether they are gone.
export async function removePerson(name) {
  if (!(await ask(`Remove ${name}?`, "Everything stored about this person is erased. It cannot be undone.", "Remove"))) return false;
  try {
    await call("DELETE", `people/${inPath(name)}`);
    notify(`Removed ${name}.`);
  } catch (error) {
    if (error.status !== 404) throw error;
    notify(`${name} had been removed or renamed already.`);
  }
  return true;
}

function list() {
  const found = search(byId("search").value);
  const pages = Array.from({ length: Math.ceil(found.length / PAGE) }, (_, at) => found.slice(at * PAGE, (at + 1) * PAGE));
  page = Math.max(0, Math.min(page, pages.length - 1));
  fill(byId("page"), ...pages.map((each, at) => element("option", { selected: at === page }, `${each[0].name} to ${each.at(-1).name}`)));
  byId("pager").hidden = pages.length < 2;
  byId("previous").disabled = page === 0;
  byId("next").disabled = page >= pages.length - 1;
  fill(byId("people-list"), ...(pages[page] ?? []).map(item));
  byId("people-count").textContent = counted(headcount());
  byId("people-note").textContent = note(found.length, pages.length);
}

function note(found, pages) {
  if (!headcount()) return "Nobody is enrolled yet. Choose Enrol to add someone.";
  if (!found) return "No name contains that.";
  return pages > 1 ? `Page ${page + 1} of ${counted(pages)}.` : "";
}

function item({ name, counts }, index) {
  const remove = action(async () => {
    if (!(await removePerson(name))) return;
    await showPeople();
    const rows = byId("people-list").children;
    (rows[Math.min(index, rows.length - 1)]?.querySelector("button") ?? byId("search")).focus({ preventScroll: true });
  });
  const open = Object.assign(button(name, () => go("person", name)), { className: "link" });
  const samples = element("small", { className: "quiet" }, sampleCounts(counts));
  return element("li", {}, element("span", {}, open, samples), button("Remove", remove, `Remove ${name}`));
}

function turnTo(wanted) {
  page = wanted;
  list();
}

byId("search").oninput = () => turnTo(0);
byId("page").onchange = ({ target }) => turnTo(target.selectedIndex);
byId("previous").onclick = () => turnTo(page - 1);
byId("next").onclick = () => turnTo(page + 1);
