// Signing in, and moving between views.
import { call, hasToken, setToken, takeTokenFromLink } from "./api.js";
import { startTask, TASKS } from "./capture.js";
import { byId, showError } from "./dom.js";
import { refreshPeople } from "./people.js";
import { stopRecording } from "./recorder.js";

const buttons = [...byId("views").children];
let isAdmin = false;

function showOnly(shown) {
  stopRecording();
  for (const id of ["sign-in", "desk", "people", "gallery"]) byId(id).hidden = id !== shown;
  byId("views").hidden = shown === "sign-in";
}

function open(view) {
  showError(null);
  showOnly(view in TASKS ? "desk" : view);
  for (const button of buttons) button.ariaCurrent = button.dataset.view === view ? "page" : null;
  if (view in TASKS) startTask(view);
  if (isAdmin) refreshPeople().catch(showError);
}

async function start() {
  takeTokenFromLink();
  if (!hasToken()) return showOnly("sign-in");
  isAdmin = (await call("GET", "role")).role === "admin";
  for (const button of buttons) button.hidden = "admin" in button.dataset && !isAdmin;
  const empty = isAdmin && !(await call("GET", "people")).length;
  open(empty ? "enrol" : "identify");
}

for (const button of buttons) button.onclick = () => open(button.dataset.view);
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  setToken(byId("token").value.trim());
  byId("token").value = "";
  start().catch(showError);
};
addEventListener("signed-out", () => showOnly("sign-in"));
addEventListener("hashchange", () => start().catch(showError));
start().catch(showError);
