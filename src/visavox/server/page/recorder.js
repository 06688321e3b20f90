// Recording from the camera and microphone.
import { byId } from "./dom.js";

const LONGEST_S = 60;
const SENTENCES = [
  "My brother keeps a yellow boat by the old mill, and we row it upstream whenever the weather is fine.",
  "Please bring five warm loaves, a jar of plum jam and some fresh cheese to the village hall before noon.",
  "The evening train moves slowly past the farms, while a few passengers watch the moon rise above the hills.",
  "We found a bright blue feather on the path, and wondered which bird had flown over the garden that morning.",
];

// Resolves with the recording once the user stops it.
export async function record({ video, sentences }) {
  const stream = await openDevices(video);
  const recorder = new MediaRecorder(stream);
  const chunks = [];
  recorder.ondataavailable = (event) => chunks.push(event.data);
  const stopped = new Promise((resolve) => (recorder.onstop = resolve));
  byId("stop").onclick = () => recorder.stop();
  showStage(stream, video, sentences);
  const stopMeter = startMeter(stream, () => recorder.stop());
  recorder.start();
  await stopped;
  stopMeter();
  stream.getTracks().forEach((track) => track.stop());
  showRecorder(false);
  const type = chunks[0]?.type ?? "";
  return new File(chunks, `${video ? "video" : "voice"}.${type.includes("mp4") ? "mp4" : "webm"}`, { type });
}

export function stopRecording() {
  if (!byId("recorder").hidden) byId("stop").click();
}

async function openDevices(video) {
  if (!navigator.mediaDevices) throw new Error("Browsers record only on localhost or over HTTPS.");
  // The browser's own clean-up changes a voice, and differs between machines.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  return navigator.mediaDevices.getUserMedia({ audio, video: video && { facingMode: "user" } }).catch((error) => {
    const devices = video ? "camera and microphone" : "microphone";
    throw new Error(`Cannot use the ${devices} (${error.message}). Check the browser's permissions.`);
  });
}

function showRecorder(shown) {
  byId("recorder").hidden = !shown;
  for (const id of ["record-buttons", "drop", "submit"]) byId(id).hidden = shown;
}

function showStage(stream, video, count) {
  const first = Math.floor(Math.random() * SENTENCES.length);
  byId("sentence").textContent = [...SENTENCES, ...SENTENCES].slice(first, first + count).join(" ");
  Object.assign(byId("preview"), { srcObject: video ? stream : null, hidden: !video, autoplay: true });
  showRecorder(true);
  byId("stop").focus();
}

function startMeter(stream, onTimeUp) {
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  context.createMediaStreamSource(stream).connect(analyser);
  const samples = new Float32Array(analyser.fftSize);
  const start = performance.now();
  byId("elapsed").textContent = "0 s";
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    const peakDb = 20 * Math.log10(Math.max(1e-3, ...samples.map(Math.abs)));
    byId("level").value = 1 + peakDb / 60;
    const seconds = (performance.now() - start) / 1000;
    byId("elapsed").textContent = `${Math.floor(seconds)} s`;
    if (seconds >= LONGEST_S) onTimeUp();
  }, 80);
  return () => {
    clearInterval(timer);
    context.close();
  };
}
