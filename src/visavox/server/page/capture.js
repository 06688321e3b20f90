// The form that gathers captures and sends them.
import { call } from "./api.js";
import { byId, element, showError } from "./dom.js";
import { isEnrolled, refreshPeople } from "./people.js";
import { record } from "./recorder.js";
import { showBusy, showDecision, showEmpty, showEnrolment, showFailure } from "./result.js";

export const TASKS = {
  identify: {
    title: "Who is this?",
    hint: "Add captures of one person. More kinds give a surer answer.",
    action: "Identify",
    path: () => "identify?pictures=true",
    show: showDecision,
  },
  verify: {
    title: "Is this who they say?",
    hint: "Type the name that they give, and add their captures.",
    action: "Verify",
    path: (name) => `verify/${name}?pictures=true`,
    show: showDecision,
  },
  enrol: {
    title: "Enrol a person",
    hint: "Ask for their consent first. A neutral face and 20 seconds of speech work best.",
    action: "Enrol",
    path: (name) => `people/${name}`,
    show: showEnrolment,
  },
};

let task = TASKS.identify;
let files = [];
let awaited = null; // the request whose answer belongs on the screen

export function startTask(name) {
  task = TASKS[name];
  awaited = null;
  byId("task").textContent = task.title;
  byId("task-hint").textContent = task.hint;
  byId("submit").textContent = task.action;
  byId("name-field").hidden = task === TASKS.identify;
  byId("name").required = task !== TASKS.identify;
  clearForm();
  showEmpty();
}

// Cleared after each answer, so that one visitor's captures never join the next one's.
function clearForm() {
  byId("name").value = "";
  byId("name-hint").hidden = true;
  setFiles([]);
}

function setFiles(chosen) {
  files = chosen;
  const item = (file) => {
    const onclick = () => setFiles(files.filter((other) => other !== file));
    const discard = element("button", { type: "button", ariaLabel: `Discard ${file.name}`, onclick }, "Discard");
    return element("li", {}, element("span", {}, file.name), discard);
  };
  byId("files").replaceChildren(...files.map(item));
  byId("submit").disabled = !files.length || Boolean(awaited);
}

// The last visitor's answer must not stand beside the next one's captures.
function addFiles(added) {
  if (!awaited) showEmpty();
  setFiles([...files, ...added]);
}

async function addRecording(video) {
  const asked = task;
  showError(null);
  try {
    const file = await record({ video, sentences: task === TASKS.enrol ? 3 : 1 });
    if (task !== asked) return;
    addFiles([file]);
    byId("submit").focus();
  } catch (error) {
    showError(error);
  }
}

async function submit(event) {
  event.preventDefault();
  if (awaited) return;
  const request = (awaited = call("POST", task.path(encodeURIComponent(byId("name").value)), files));
  setFiles(files);
  showError(null);
  showBusy();
  const [{ value, reason }] = await Promise.allSettled([request]);
  if (awaited !== request) return;
  awaited = null;
  if (value) {
    task.show(value);
    clearForm();
    if (task === TASKS.enrol) refreshPeople().catch(showError);
  } else {
    showFailure(reason);
    setFiles(files);
  }
  byId("result").focus();
}

byId("capture").onsubmit = submit;
byId("record-video").onclick = () => addRecording(true);
byId("record-voice").onclick = () => addRecording(false);
byId("name").oninput = ({ target }) => (byId("name-hint").hidden = !(task === TASKS.enrol && isEnrolled(target.value)));
byId("picker").onchange = ({ target }) => {
  addFiles(target.files);
  target.value = "";
};
// The whole window takes drops: a near miss would otherwise open the file in place of the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (!byId("desk").hidden) addFiles(event.dataTransfer.files);
});
