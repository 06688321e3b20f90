// What is drawn beside a decision.
import { element } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [480, 360, 12];

export const drawings = ({ deformation, lips }, person) =>
  element("div", { className: "pictures" }, deformation && faceDifference(deformation, person), lips && lipTrack(lips));

function faceDifference(src, person) {
  const caption = `The face against ${person}'s. Darker differs more; red was left out.`;
  return element("figure", {}, element("img", { src, alt: "Deformation picture" }), element("figcaption", {}, caption));
}

function lipTrack(frames) {
  const canvas = element("canvas", { width: WIDTH, height: HEIGHT, role: "img", ariaLabel: "Lip track" });
  const [still, place] = [matchMedia("(prefers-reduced-motion: reduce)").matches, fitting(frames.flat())];
  const draw = (time) => {
    if (!canvas.isConnected) return;
    drawLips(canvas.getContext("2d"), frames[Math.floor(time / 40) % frames.length].map(place));
    if (!still) requestAnimationFrame(draw);
  };
  requestAnimationFrame(draw);
  return element("figure", {}, canvas, element("figcaption", {}, "The lip motion that was read."));
}

// Places points so that all of them fit, however wide the mouth opens.
function fitting(points) {
  const [[left, right], [low, high]] = [0, 1].map((axis) => [Math.min, Math.max].map((end) => points.map((point) => point[axis]).reduce((a, b) => end(a, b))));
  const scale = Math.min((WIDTH - 2 * MARGIN) / (right - left), (HEIGHT - 2 * MARGIN) / (high - low));
  return ([x, y]) => [WIDTH / 2 + scale * (x - (left + right) / 2), HEIGHT / 2 - scale * (y - (low + high) / 2)];
}

function drawLips(context, points) {
  context.reset();
  Object.assign(context, { strokeStyle: "#c9577a", lineWidth: 2, lineJoin: "round" });
  points.forEach((point, index) => context[index % 20 ? "lineTo" : "moveTo"](...point));
  context.stroke();
}
