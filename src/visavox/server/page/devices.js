// The one owner of the camera and the microphone. They are on only while `withDevices` runs, for one caller at a time.

const TICK_MS = 50;
// The browser's own clean-up changes a voice, and differs between machines.
const MICROPHONE = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const CAMERA = { facingMode: "user", width: { ideal: 640 }, frameRate: { ideal: 30 } };

let held = null;

export async function withDevices({ audio, video }, preview, signal, use) {
  const stream = await open(audio, video);
  try {
    signal.throwIfAborted();
    release(held);
    preview.srcObject = held = stream;
    return await use(stream);
  } finally {
    release(stream);
    if (preview.srcObject === stream) preview.srcObject = null;
  }
}

const release = (stream) => stream?.getTracks().forEach((track) => track.stop());

async function open(audio, video) {
  if (!navigator.mediaDevices) throw new Error("Browsers record only on localhost or over HTTPS.");
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: audio && MICROPHONE, video: video && CAMERA });
  } catch (error) {
    throw new Error(await cause(error, Object.entries({ camera: video, microphone: audio }).filter(([, on]) => on).map(([name]) => name)));
  }
}

async function cause(error, wanted) {
  const kinds = (await navigator.mediaDevices.enumerateDevices()).map(({ kind }) => kind);
  const missing = wanted.filter((name) => !kinds.includes(name === "camera" ? "videoinput" : "audioinput"));
  const devices = (missing.length ? missing : wanted).join(" or ");
  if (missing.length || error.name === "NotFoundError") return `No ${devices} was found. Check that it is plugged in.`;
  if (error.name === "NotAllowedError") return `The browser may not use the ${devices}. Allow it in this site's permissions.`;
  return `The ${devices} would not start (${error.message}). Another program may be using it.`;
}

// Records until `isOver`, which is given the sound's level so far, in decibels, and the seconds that have passed.
export async function record(stream, signal, isOver) {
  const recorder = new MediaRecorder(stream);
  const chunks = [];
  recorder.ondataavailable = ({ data }) => chunks.push(data);
  const stopped = new Promise((resolve) => (recorder.onstop = resolve));
  const isUnplugged = () => stream.getTracks().some((track) => track.readyState === "ended");
  recorder.start();
  await listen(stream, (levels, seconds) => signal.aborted || isUnplugged() || isOver(levels, seconds));
  recorder.stop();
  await stopped;
  signal.throwIfAborted();
  if (isUnplugged()) throw new Error("The camera or microphone was disconnected.");
  const type = chunks[0]?.type ?? "";
  return new File(chunks, `${stream.getVideoTracks().length ? "video" : "voice"}.${type.includes("mp4") ? "mp4" : "webm"}`, { type });
}

async function listen(stream, isOver) {
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  context.createMediaStreamSource(stream).connect(analyser);
  const [samples, levels, start] = [new Float32Array(analyser.fftSize), [], performance.now()];
  let seconds;
  do {
    await new Promise((resolve) => setTimeout(resolve, TICK_MS));
    analyser.getFloatTimeDomainData(samples);
    levels.push(10 * Math.log10(1e-10 + samples.reduce((sum, each) => sum + each * each, 0) / samples.length));
    seconds = (performance.now() - start) / 1000;
  } while (!isOver(levels, seconds));
  context.close();
}

export const loudness = (levels) => 1 + levels.at(-1) / 70; // from 0 to 1, for a meter

export async function photograph(preview) {
  const canvas = Object.assign(document.createElement("canvas"), { width: preview.videoWidth, height: preview.videoHeight });
  canvas.getContext("2d").drawImage(preview, 0, 0);
  const picture = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95));
  if (!picture) throw new Error("The camera gave no picture.");
  return new File([picture], "photo.jpg", { type: picture.type });
}
