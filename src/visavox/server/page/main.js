// Signing in, and moving between views.
import { adminToken, isKiosk, kioskToken, request, roleOf, takeTokenFromLink, tokenIn } from "./api.js";
import { CaptureForm } from "./capture.js";
import { call, complain, go, notify } from "./desk.js";
import { byId } from "./dom.js";
import { droppedFiles } from "./files.js";
import { showGallery } from "./gallery.js";
import { showKeys } from "./keys.js";
import { showLog } from "./log.js";
import { showPeople } from "./people.js";
import { showPerson } from "./person.js";
import { closeRecorder } from "./recorder.js";
import { TASKS } from "./tasks.js";

const SIGNED_OUT =
  "Your token no longer works: the service has restarted with a new one, or your key was revoked. " +
  "Sign in again. What you typed and recorded is kept.";
const SPENT = "This link has been used already, or is not valid. Paste the token that was printed beside it.";

const forms = new Map(Object.entries(TASKS).map(([name, task]) => [name, new CaptureForm(byId(name), task)]));
const VIEWS = new Map([
  ...[...forms].map(([name, form]) => [name, (subject) => form.show(subject)]),
  ...Object.entries({ people: showPeople, person: showPerson, log: showLog, keys: showKeys, gallery: showGallery }),
]);
const buttons = [...document.querySelectorAll("[data-view]")];
let view = null; // it outlasts signing in again

function showOnly(shown) {
  closeRecorder();
  byId("question").close();
  for (const each of document.querySelectorAll(".view")) each.hidden = each.id !== shown;
  byId("views").hidden = shown === "sign-in";
}

function showSignIn(why = "") {
  adminToken.forget();
  showOnly("sign-in");
  byId("sign-in-error").textContent = why;
  byId("token").focus();
}

async function route() {
  const linked = takeTokenFromLink();
  if (linked) return signIn(linked, SPENT);
  if (!adminToken.get()) return showSignIn();
  if (VIEWS.has(location.hash.slice(1))) view = location.hash.slice(1);
  view ??= await call("GET", "people").then((names) => (names.length ? "identify" : "enrol"), () => "identify");
  if (!adminToken.get()) return;
  history.replaceState(history.state, "", `#${view}`);
  showOnly(view);
  for (const each of buttons) each.ariaCurrent = each.dataset.view === (view === "person" ? "people" : view) ? "page" : null;
  await VIEWS.get(view)(history.state).catch(complain);
}

// A kiosk's token leads to the kiosk's page, and leaves nothing of an administrator behind.
async function signIn(token, ifUnknown) {
  try {
    const role = await roleOf(token);
    if (isKiosk(role)) return becomeKiosk(token);
    if (role === "admin") adminToken.set((await request(token, "POST", "link")).token ?? token);
    else if (role || !adminToken.get()) return showSignIn(role ? "That token is a listener's, and cannot sign in." : ifUnknown);
  } catch (error) {
    return showSignIn(error.message);
  }
  return route();
}

function becomeKiosk(token) {
  showSignIn();
  kioskToken.set(token);
  location.replace("kiosk");
}

for (const each of buttons) {
  each.onclick = () => {
    notify("");
    go(each.dataset.view);
  };
}
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn(tokenIn(byId("token").value), "That token is not valid.");
  byId("token").value = "";
};
byId("sign-out").onclick = () => {
  adminToken.forget();
  history.replaceState(null, "", location.pathname);
  location.reload();
};
// The whole window takes drops: a near miss would otherwise open the file in place of the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const form = forms.get(view);
  if (form && !form.view.hidden) droppedFiles(event.dataTransfer).then((files) => form.add(files), complain);
});
addEventListener("signed-out", () => showSignIn(SIGNED_OUT));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // or Back could show it after signing out
for (const event of ["navigated", "popstate"]) addEventListener(event, route);
route();
