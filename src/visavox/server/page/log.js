// The audit log, newest first.
import { action, call, download } from "./desk.js";
import { refreshDirectory, suggestNames } from "./directory.js";
import { byId, counted, fill, localTime, table } from "./dom.js";

const [FIRST_SHOWN, MOST_SHOWN] = [100, 6400];
const CHANGES = {
  enroll: "Enrolled",
  import: "Imported",
  update: "Details changed",
  rename: "Renamed",
  merge: "Merged",
  remove_sample: "Sample removed",
  remove: "Removed",
  expire: "Expired",
};
const FAILURES = { no_match: "No match", inconclusive: "Inconclusive", refused: "Refused" };
const NAMES = { match: "Match", ...FAILURES, ...CHANGES };

const filters = byId("filters");
let wanted = FIRST_SHOWN;

export async function showLog(person) {
  if (person) {
    filters.reset();
    filters.elements.person.value = person;
  }
  await Promise.all([list(FIRST_SHOWN), refreshDirectory()]);
}

// Days are the reader's, whatever the server's time zone.
function query(more) {
  const { since, until, ...others } = Object.fromEntries(new FormData(filters));
  const moment = (day, time) => day && new Date(`${day}T${time}`).toISOString();
  const all = { ...others, since: moment(since, "00:00"), until: moment(until, "23:59:59.999"), ...more };
  return `audit?${new URLSearchParams(Object.entries(all).filter(([, value]) => value))}`;
}

async function list(latest) {
  wanted = latest;
  let entries = [];
  try {
    entries = await call("GET", query({ latest }));
  } finally {
    const isCut = entries.length === latest;
    fill(byId("entries"), entries.length && table(["Time", "Event", "Person", "Identifier", "Key"], entries.reverse().map(row)));
    byId("older").hidden = !isCut || latest >= MOST_SHOWN;
    byId("log-note").textContent = isCut ? `The latest ${counted(latest)}. The CSV has them all.` : entries.length ? "" : "No entries.";
  }
}

function row({ time, action, person, identifier, claimed, key }) {
  const who = action in FAILURES ? claimed && `Claimed to be ${claimed}` : person ?? "(removed)";
  return [localTime(time), NAMES[action] ?? action, who, identifier, key];
}

suggestNames(filters.elements.person);
filters.onsubmit = action(() => list(FIRST_SHOWN));
byId("older").onclick = action(() => list(2 * wanted));
byId("csv").onclick = action(async () => download(await call("GET", query({ format: "csv" }), { asFile: true }), "audit.csv"));
