// The dialog that records or photographs. It is closed, opening, recording or posing.
import { loudness, photograph, record, withDevices } from "./devices.js";
import { byId, isDoubleTap, showState } from "./dom.js";
import { sentences } from "./speech.js";

const [SHORTEST_S, LONGEST_S] = [0.6, 60];
const KINDS = {
  video: { audio: true, video: true, title: "Look at the camera, and read aloud", stop: "Stop" },
  voice: { audio: true, video: false, title: "Read aloud", stop: "Stop" },
  photo: { audio: false, video: true, title: "Look at the camera", stop: "Take photo" },
};
const dialog = byId("recorder");
let session = null;

// Resolves with the file, or with null if it was cancelled.
export async function capture(kind, sentenceCount) {
  if (session) return null;
  const { signal } = (session = Object.assign(new AbortController(), { openedAt: performance.now() }));
  const { title, stop, ...devices } = KINDS[kind];
  for (const [id, text] of Object.entries({ "recorder-title": title, stop, sentence: sentences(sentenceCount) })) byId(id).textContent = text;
  byId("preview").hidden = !devices.video;
  showState(dialog, "opening");
  dialog.showModal();
  try {
    return await withDevices(devices, byId("preview"), signal, (stream) => (devices.audio ? speak(stream, signal) : pose(signal)));
  } catch (error) {
    if (signal.aborted) return null;
    throw error;
  } finally {
    if (!signal.aborted) closeRecorder();
  }
}

export function closeRecorder() {
  session?.abort();
  session = null;
  dialog.close();
}

function awaitStop(state, onStop) {
  showState(dialog, state);
  byId("stop").onclick = () => isDoubleTap(session.openedAt) || onStop();
  byId("stop").focus();
}

function speak(stream, signal) {
  let isStopped = false;
  byId("elapsed").textContent = "0 s";
  awaitStop("recording", () => (isStopped = true));
  return record(stream, signal, (levels, seconds) => {
    byId("level").value = loudness(levels);
    byId("elapsed").textContent = `${Math.floor(seconds)} s`;
    return seconds >= (isStopped ? SHORTEST_S : LONGEST_S);
  });
}

const pose = (signal) =>
  new Promise((resolve, reject) => {
    signal.onabort = () => reject(signal.reason);
    awaitStop("posing", () => resolve(photograph(byId("preview"))));
  });

dialog.oncancel = closeRecorder;
byId("cancel-recording").onclick = () => isDoubleTap(session.openedAt) || closeRecorder();
