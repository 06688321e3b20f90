// Making, revoking and unlocking keys.
import { inPath, isKiosk } from "./api.js";
import { action, ask, call, notify } from "./desk.js";
import { button, byId, element, fill, localTime, quiet, table } from "./dom.js";

const ROLES = { kiosk: "Unattended kiosk", attended: "Attended kiosk (no challenge)", events: "Listener (events only)", admin: "Administrator" };
const form = byId("new-key");

export async function showKeys() {
  const keys = await call("GET", "keys");
  fill(byId("key-list"), keys.length ? table(["Name", "For", "Made", ""], keys.map(row)) : quiet("There are no keys yet. Make one for each kiosk and each listener."));
}

function row({ name, role, created }) {
  const unlock = action(async () => {
    await call("POST", `unlock/${inPath(name)}`);
    notify(`${name} can be used again at once.`);
  });
  const revoke = action(async () => {
    if (!(await ask(`Revoke ${name}?`, "Whatever uses this key stops working at once.", "Revoke"))) return;
    await call("DELETE", `keys/${inPath(name)}`).catch((error) => error.status === 404 || Promise.reject(error));
    notify(`Revoked ${name}.`);
    showToken(null);
    await showKeys();
    form.elements.name.focus({ preventScroll: true });
  });
  const buttons = [isKiosk(role) && button("Unlock", unlock, `Unlock ${name}`), button("Revoke", revoke, `Revoke ${name}`)];
  return [name, ROLES[role], localTime(created), element("div", { className: "beside" }, ...buttons)];
}

function showToken(key) {
  const box = byId("new-token");
  box.hidden = !key;
  if (!key) return fill(box);
  const shown = (label, text) => element("p", {}, label, element("code", {}, text));
  const link = isKiosk(key.role) && shown("Open this link on the kiosk: ", new URL(`kiosk#token=${key.token}`, location.href).href);
  fill(box, shown(`The token of ${key.name}, shown only this once: `, key.token), link, button("Done", () => showToken(null)));
  box.focus();
}

fill(form.elements.role, ...Object.entries(ROLES).map(([value, text]) => element("option", { value }, text)));
form.onsubmit = action(async () => {
  showToken(await call("POST", "keys", { json: Object.fromEntries(new FormData(form)) }));
  form.reset();
  await showKeys();
});
