// One visitor at a time: idle, opening, listening, checking, then welcome or refused, and idle again.
import { adminToken, isKiosk, kioskToken, request, roleOf, ServiceError, takeTokenFromLink, tokenIn } from "./api.js";
import { loudness, record, withDevices } from "./devices.js";
import { byId, fitted, isDoubleTap, showState } from "./dom.js";
import { hasSpeechEnded, sentences } from "./speech.js";

const ASK_STAFF = "Please try again in a moment, or ask a member of staff.";
const STATES = {
  keyless: { headline: "This kiosk is not set up", advice: "Please ask a member of staff. It needs a valid kiosk key.", seconds: 10, next: connect },
  idle: { headline: "Welcome", advice: "Press Start, look at the camera, and read out the words that appear.", action: "Start" },
  opening: { headline: "Look at the camera", advice: "", seconds: 30, next: () => refuse("Sorry, this kiosk did not start", ASK_STAFF) },
  listening: { headline: "Look at the camera and say:", advice: "" },
  checking: { headline: "Checking…", advice: "", seconds: 30, next: () => refuse("Sorry, that took too long", ASK_STAFF) },
  welcome: { action: "Next person", seconds: 5, next: () => enter("idle") },
  refused: { action: "Try again", seconds: 10, next: () => enter("idle") },
};
const VISITING = ["opening", "listening", "checking"];

let state = null;
let tappedAt = -Infinity;
let timer = null;
let visit = null; // leaving the visit's states aborts it, which turns the devices off and drops its recording

function enter(next, words = {}) {
  const { headline, advice, phrase = "", action, seconds, next: after } = { ...STATES[next], ...words };
  state = next;
  if (!VISITING.includes(state)) visit?.abort();
  clearTimeout(timer);
  if (seconds) timer = setTimeout(after, 1000 * seconds);
  for (const [id, text] of Object.entries({ headline, advice, phrase, start: action ?? "" })) byId(id).textContent = text;
  Object.assign(byId("phrase"), { hidden: !phrase, className: phrase.length > 70 ? "long" : "" });
  fitted(byId("headline"));
  showState(byId("kiosk"), state);
  if (action) byId("start").focus();
}

const refuse = (headline, advice) => enter("refused", { headline, advice });

async function receiveVisitor() {
  if (VISITING.includes(state)) return;
  const { signal } = (visit = new AbortController());
  const call = (method, path, form) => request(kioskToken.get(), method, path, { form, signal });
  enter("opening");
  try {
    const form = await withDevices({ audio: true, video: true }, byId("preview"), signal, (stream) => capture(stream, signal, call));
    enter("checking");
    conclude(await call("POST", "identify", form));
  } catch (error) {
    if (!signal.aborted) apologise(error);
  }
}

async function capture(stream, signal, call) {
  const { role } = await call("GET", "role");
  const { id, phrase, wait } = role === "attended" ? { phrase: sentences(1) } : await call("POST", "challenges");
  if (wait) throw new ServiceError(429, {}, wait);
  enter("listening", { phrase });
  const files = await record(stream, signal, (levels, seconds) => {
    byId("level").value = loudness(levels);
    return hasSpeechEnded(levels, seconds);
  });
  return { files, challenge: id };
}

function conclude({ outcome, person, reason }) {
  if (outcome === "match") enter("welcome", { headline: `Welcome, ${person}`, advice: "You are checked in. Please go ahead." });
  else if (outcome === "inconclusive") refuse("Please try again", reason);
  else refuse("Sorry, we did not recognise you", `${reason} Try again, or ask a member of staff.`);
}

function apologise(error) {
  if (error.status === 401) enter("keyless");
  else if (error.status === 429) refuse("Too many tries", `Please wait ${duration(error.wait)}, or ask a member of staff.`);
  else if (error.status === 422) refuse("Please try again", "That recording could not be used.");
  else if (error instanceof ServiceError) refuse("Sorry, check-in is not available", ASK_STAFF);
  else refuse("Sorry, this kiosk cannot record", `${error.message} Please tell a member of staff.`);
}

const duration = (seconds) => (seconds > 90 ? `${Math.ceil(seconds / 60)} minutes` : `${Math.max(2, seconds)} seconds`);

// A service that is down is no reason to give up the key: each visit tries it afresh.
async function connect() {
  const token = kioskToken.get();
  const isUsable = token && (await roleOf(token).then(isKiosk, () => state !== "keyless"));
  if (state === null || state === "keyless") enter(isUsable ? "idle" : "keyless");
}

async function setUp(token) {
  try {
    const role = await roleOf(token);
    if (!isKiosk(role)) throw new Error(role ? "That token is not a kiosk's." : "That token is not valid.");
    kioskToken.set(token);
    byId("token-error").textContent = "";
    enter("idle");
  } catch (error) {
    byId("token-error").textContent = error.message;
    await connect();
  }
}

function open() {
  adminToken.forget();
  const linked = takeTokenFromLink();
  return linked ? setUp(linked) : connect();
}

const onceATap = (act) => () => {
  if (isDoubleTap(tappedAt)) return;
  tappedAt = performance.now();
  act();
};

byId("start").onclick = onceATap(receiveVisitor);
byId("cancel").onclick = onceATap(() => enter("idle"));
byId("set-up").onsubmit = (event) => {
  event.preventDefault();
  setUp(tokenIn(byId("token").value));
  byId("token").value = "";
};
document.addEventListener("visibilitychange", () => document.hidden && state && state !== "keyless" && enter("idle"));
addEventListener("hashchange", open);
open();
