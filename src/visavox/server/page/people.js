// The list of people, and the gallery's settings.
import { call } from "./api.js";
import { byId, capitalised, element, quiet, sampleCounts, showError, table } from "./dom.js";

const MOST_SHOWN = 200;
let people = new Map();

export const isEnrolled = (name) => people.has(name.trim().normalize());

export async function refreshPeople() {
  const gallery = await call("GET", "gallery");
  people = new Map(Object.entries(gallery.people));
  const suggestions = [...people.keys()].slice(0, MOST_SHOWN).map((value) => element("option", { value }));
  byId("names").replaceChildren(...suggestions);
  listPeople();
  describe(gallery);
}

function listPeople() {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const wanted = plain(byId("search").value.trim());
  const found = [...people].filter(([name]) => plain(name).includes(wanted));
  byId("people-count").textContent = people.size;
  byId("people-list").replaceChildren(...found.slice(0, MOST_SHOWN).map(personItem));
  byId("people-note").textContent = note(found.length);
}

function note(found) {
  if (!people.size) return "Nobody is enrolled yet. Choose Enrol to add someone.";
  if (!found) return "No name contains that.";
  return found > MOST_SHOWN ? `Showing ${MOST_SHOWN} of ${found}. Search to narrow the list.` : "";
}

function personItem([name, counts]) {
  const remove = element("button", { type: "button", ariaLabel: `Remove ${name}`, onclick: () => ask(name) }, "Remove");
  return element("li", {}, element("span", {}, name), element("small", { className: "quiet" }, sampleCounts(counts)), remove);
}

function ask(name) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = `Remove ${name}?`;
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (dialog.returnValue !== "remove") return;
    call("DELETE", `people/${encodeURIComponent(name)}`).then(refreshPeople).catch(showError);
    byId("search").focus();
  };
  dialog.showModal();
}

function describe({ verify_rate, identify_rate, required, modalities }) {
  const oneIn = (rate) => `1 in ${Math.round(1 / rate).toLocaleString("en")}`;
  const rows = Object.entries(modalities).map(([modality, { model, calibration, conditions }]) => [
    capitalised(modality),
    model,
    calibration ?? "None: cannot decide a match",
    conditions.join(", "),
  ]);
  byId("gallery").replaceChildren(
    element("h2", {}, "False-match rate"),
    element("p", {}, `Verify is set to accept at most ${oneIn(verify_rate)} impostors.`),
    element("p", {}, `Identify is set to name at most ${oneIn(identify_rate)} strangers, however many people are enrolled.`),
    element("p", {}, required.length ? `Every match needs ${required.join(" and ")}.` : "Any calibrated modality can decide a match."),
    element("h2", {}, "Models and calibration"),
    table(["Modality", "Model", "Calibration", "Covers"], rows),
    quiet("Change these with visavox settings and visavox calibrate. Nothing here detects a replayed recording."),
  );
}

byId("search").oninput = listPeople;
