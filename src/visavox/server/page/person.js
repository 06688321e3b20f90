// One person: their samples, details and name.
import { inPath } from "./api.js";
import { action, ask, call, detailFields, DETAILS, download, go, notify } from "./desk.js";
import { isEnrolled, refreshDirectory, suggestNames } from "./directory.js";
import { button, byId, capitalised, fill, listed, localTime, table } from "./dom.js";
import { removePerson } from "./people.js";

const [details, rename] = [byId("details"), byId("rename")];
let shown = null;

const path = (route) => `${route}/${inPath(shown.name)}`;

export async function showPerson(name) {
  byId("person").inert = true; // until it is this person's
  try {
    const person = await call("GET", `people/${inPath(name ?? "")}`);
    if (history.state !== name) return;
    show(person);
  } catch (error) {
    if (error.status !== 401) leave();
    throw error;
  }
  byId("person").inert = false;
  byId("person-name").focus();
  await refreshDirectory();
}

export function standing({ samples }) {
  const counting = [...new Set(samples.filter(({ counts }) => counts).map(({ modality }) => modality))];
  if (!counting.length) return "This person cannot be recognised yet. Add a video of them speaking, with the microphone on.";
  const lack = counting.includes("voice") ? "" : " An unattended kiosk also needs their voice.";
  return `This person can be recognised by ${listed(counting)}.${lack}`;
}

// A field that is being edited is left alone, so that a look at another view loses nothing.
function show(person) {
  const isSame = person.name === shown?.name;
  if (!isSame) rename.reset();
  for (const field of DETAILS.filter((each) => !isSame || !(each in changes()))) details.elements[field].value = person[field] ?? "";
  shown = person;
  byId("person-name").textContent = person.name;
  byId("person-standing").textContent = standing(person);
  fill(byId("samples"), table(["Sample", "Added", "Quality", "Model", ""], [...person.samples].reverse().map(sampleRow)));
}

const changes = () =>
  Object.fromEntries([...new FormData(details)].filter(([field, value]) => value !== (shown[field] ?? "").replace(/\r\n?/g, "\n")));

function leave() {
  history.replaceState(null, "", "#people");
  dispatchEvent(new Event("navigated"));
}

function sampleRow({ id, modality, time, quality, model, counts }) {
  const remove = action(async () => {
    if (!(await ask(`Remove ${modality} sample ${id}?`, `It was added to ${shown.name} on ${localTime(time)}.`, "Remove"))) return;
    await call("DELETE", `${path("people")}?sample=${id}`).catch((error) => error.status === 404 || Promise.reject(error));
    notify(`Removed sample ${id}.`);
    await showPerson(shown.name);
  });
  const label = `${capitalised(modality)} ${id}${counts ? "" : " (does not count)"}`;
  return [label, localTime(time), `${Math.round(100 * quality)}%`, model, button("Remove", remove, `Remove ${modality} sample ${id}`)];
}

async function renameTo(to, merge, force = false) {
  const [old, doing] = [shown.name, merge ? "Merge" : "Rename"];
  try {
    const { name } = await call("POST", path("rename"), { json: { to, merge, force } });
    notify(merge ? `Merged ${old} into ${name}.` : `Renamed ${old} to ${name}.`);
    if (history.state !== old) return;
    history.replaceState(name, "");
    await showPerson(name);
  } catch (error) {
    if (!error.problem?.forceable) throw error;
    const { existing } = error.problem;
    const choice = await ask("Are you sure?", error.message, ...(existing ? [`Merge into ${existing}`] : []), `${doing} anyway`);
    if (choice) await (choice === `${doing} anyway` ? renameTo(to, merge, true) : renameTo(existing, true));
  }
}

details.querySelector("button").before(detailFields());
details.onsubmit = action(async () => {
  const person = await call("PATCH", path("people"), { json: changes() });
  notify(`Saved the details of ${person.name}.`);
  if (shown.name !== person.name) return;
  shown = null;
  show(person);
});
suggestNames(rename.elements.to);
rename.onsubmit = action(async () => {
  const to = rename.elements.to.value.trim().normalize();
  await refreshDirectory();
  const merge = to !== shown.name && isEnrolled(to);
  const warning = `${to} is enrolled too, and will take these samples and this history. It cannot be undone.`;
  if (!merge || (await ask(`Merge ${shown.name} into ${to}?`, warning, "Merge"))) await renameTo(to, merge);
});
byId("add-captures").onclick = () => go("enrol", shown.name);
byId("person-history").onclick = () => go("log", shown.name);
byId("remove-person").onclick = action(async () => (await removePerson(shown.name)) && leave());
byId("disclose").onclick = action(async () => {
  const held = await call("GET", path("disclose"));
  download(new Blob([JSON.stringify(held, null, 2)], { type: "application/json" }), `${held.name}.json`);
});
