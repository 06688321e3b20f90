// The answer to an enrolment or a query.
import { byId, capitalised, element, quiet, sampleCounts, table } from "./dom.js";

const HEADLINES = { match: "Match", no_match: "No match", inconclusive: "Inconclusive" };
const signed = (number) => (number >= 0 ? "+" : "−") + Math.abs(number).toFixed(1);

function show(...parts) {
  byId("result").replaceChildren(...parts.filter(Boolean));
}

export const showEmpty = () => show(element("p", { className: "placeholder" }, "The answer will appear here."));

export const showBusy = () => show(element("div", { className: "placeholder" }, element("progress"), "Working…"));

export const showFailure = (error) => show(banner("failure", "That did not work", null, error.message));

export function showEnrolment({ person, added, set_aside, warnings }) {
  const counts = sampleCounts(added);
  const reason = counts ? `Added ${counts}.` : "These captures were stored already.";
  show(banner("match", "Enrolled", person, reason), ...remarks(set_aside, warnings));
}

export function showDecision(decision) {
  const { outcome, person, reason, candidates, set_aside, notes, pictures = {} } = decision;
  show(
    banner(outcome, HEADLINES[outcome], person, reason),
    ...remarks(set_aside, []),
    ...(candidates.length ? [...evidence(decision), ...ranking(decision)] : []),
    element(
      "div",
      { className: "pictures" },
      pictures.deformation && deformation(pictures.deformation, candidates[0].person),
      pictures.lips && lipTrack(pictures.lips),
    ),
    ...notes.map(quiet),
  );
}

function banner(kind, headline, person, reason) {
  const name = person && element("strong", {}, person);
  return element("div", { className: `banner ${kind}` }, element("h2", {}, headline), name, element("p", {}, reason));
}

function remarks(setAside, warnings) {
  const unused = setAside.map(({ source, modality, reason }) => `${capitalised(modality)} not used from ${source}: ${reason}.`);
  return [...warnings, ...unused].map((line) => element("p", { className: "remark" }, line));
}

function evidence({ candidates: [best], calibrations }) {
  const entries = Object.entries(best.evidence);
  const total = entries.reduce((sum, [modality, value]) => sum + (calibrations[modality] ? Math.abs(value) : 0), 0);
  const rows = entries.map(([modality, value]) => {
    const share = calibrations[modality] && total ? Math.abs(value) / total : 0;
    const side = value >= 0 ? "for" : "against";
    const bar = element("span", { className: side });
    bar.style.width = `${100 * share}%`;
    const text = calibrations[modality] ? `${Math.round(100 * share)}% ${side}` : "not counted";
    const track = element("div", { className: "bar" }, bar);
    return element("div", { className: "share" }, element("span", {}, capitalised(modality)), track, text);
  });
  return [element("h3", {}, `Evidence about ${best.person}`), ...rows];
}

function ranking({ candidates, threshold, calibrations }) {
  const modalities = [...new Set(candidates.flatMap((candidate) => Object.keys(candidate.evidence)))];
  const rows = candidates.map(({ person, score, evidence }) => [
    person,
    signed(score),
    ...modalities.map((modality) => (modality in evidence ? signed(evidence[modality]) : "")),
  ]);
  const heading = (modality) => capitalised(modality) + (calibrations[modality] === null ? " (raw)" : "");
  const needed = threshold === null ? null : quiet(`A match needs a score of ${signed(threshold)}.`);
  return [element("h3", {}, "Candidates"), table(["Person", "Score", ...modalities.map(heading)], rows), needed];
}

function deformation(src, person) {
  const caption = `The face against ${person}'s. Darker differs more; red was left out.`;
  return element("figure", {}, element("img", { src, alt: "Deformation picture" }), element("figcaption", {}, caption));
}

function lipTrack(frames) {
  const canvas = element("canvas", { width: 480, height: 360, role: "img", ariaLabel: "Lip track" });
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const draw = (time) => {
    if (!canvas.isConnected) return;
    drawLips(canvas.getContext("2d"), frames[Math.floor(time / 40) % frames.length]);
    if (!still) requestAnimationFrame(draw);
  };
  requestAnimationFrame(draw);
  return element("figure", {}, canvas, element("figcaption", {}, "The lip motion that was read."));
}

function drawLips(context, points) {
  context.reset();
  Object.assign(context, { strokeStyle: "#b0405c", lineWidth: 2, lineJoin: "round" });
  points.forEach(([x, y], index) => context[index % 20 ? "lineTo" : "moveTo"](240 + 4 * x, 165 - 4 * y));
  context.stroke();
}
