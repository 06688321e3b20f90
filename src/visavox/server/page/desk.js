// What the front desk's views share: calls, moving between views, notices and questions.
import { adminToken, request } from "./api.js";
import { byId, element, fill } from "./dom.js";

const NOTICE_MS = 8000;
let noticeTimer = null;
let lastQuestion = Promise.resolve();

export async function call(method, path, options) {
  const token = adminToken.get();
  try {
    return await request(token, method, path, options);
  } catch (error) {
    if (error.status !== 401) throw error;
    if (token === adminToken.get()) dispatchEvent(new Event("signed-out"));
    throw Object.assign(error, { message: "Nothing was done, as you had been signed out. Try again." });
  }
}

// A name stays out of the address, which the browser's history would keep.
export function go(view, subject = null) {
  history.pushState(subject, "", `#${view}`);
  dispatchEvent(new Event("navigated"));
}

export function notify(text, isError = false) {
  clearTimeout(noticeTimer);
  Object.assign(byId("notice"), { hidden: !text, className: isError ? "failed" : "", role: isError ? "alert" : "status" });
  byId("notice-text").textContent = text;
  if (text && !isError) noticeTimer = setTimeout(() => notify(""), NOTICE_MS);
}

export const complain = (error) => error.status === 401 || notify(error.message, true);

// An event handler that is either idle or working: it ignores events while it works, and shows its own failure.
export function action(work) {
  let isWorking = false;
  return async (event) => {
    event?.preventDefault();
    if (isWorking) return;
    isWorking = true;
    notify("");
    await work(event).catch(complain);
    isWorking = false;
  };
}

// Resolves with the choice that was pressed, or "" for Cancel. The last choice is the one that can do harm.
// A slow enrolment may have a question while another is open, so each waits its turn.
export const ask = (...question) => (lastQuestion = lastQuestion.then(() => pose(...question)));

function pose(title, text, ...choices) {
  const dialog = byId("question");
  byId("question-title").textContent = title;
  byId("question-text").textContent = text;
  const buttons = choices.map((value) => element("button", { value, className: value === choices.at(-1) ? "danger" : "primary" }, value));
  fill(byId("choices"), element("button", { value: "", autofocus: true }, "Cancel"), ...buttons);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const DETAILS = ["identifier", "consent", "consent_date", "expires"];

export const detailFields = () => byId("detail-fields").content.cloneNode(true);

byId("dismiss").onclick = () => notify("");
