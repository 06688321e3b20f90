// The answer to an enrolment or a query, as elements.
import { go } from "./desk.js";
import { button, capitalised, element, fitted, quiet, sampleCounts, table } from "./dom.js";
import { standing } from "./person.js";
import { drawings } from "./pictures.js";

const HEADLINES = { match: "Match", no_match: "No match", inconclusive: "Inconclusive" };
const [ZERO_AT, NEEDED_AT] = [25, 55]; // per cent of a bar's track; the style sheet marks the second

const signed = (number) => (number >= 0 ? "+" : "−") + Math.abs(number).toFixed(1);
const remark = (text) => element("p", { className: "remark" }, text);
const unused = ({ source, modality, reason }) => remark(`${capitalised(modality)} not used from ${source}: ${reason}.`);

export const placeholder = () => element("p", { className: "placeholder" }, "The answer will appear here.");

export const busy = () => element("div", { className: "placeholder" }, element("progress", { ariaLabel: "Working" }), "Working…");

export function failure({ message, problem }) {
  const files = problem?.files ?? [];
  const reason = files.length ? "Nothing was done, because of these files." : message;
  return [banner("failure", "That did not work", null, reason), ...files.map(({ source, reason }) => remark(`${source}: ${reason}.`))];
}

export function enrolment({ person, added, set_aside, warnings, recognisable }, record) {
  const counts = sampleCounts(added);
  const reason = `${counts ? `Added ${counts}.` : "These captures were stored already."} ${record ? standing(record) : ""}`;
  const next = [recognisable ? button("Try it now", () => go("verify", person)) : button("Add captures", () => go("enrol", person))];
  return [
    recognisable ? banner("match", "Enrolled", person, reason) : banner("inconclusive", "Not ready:", person, reason),
    ...warnings.map(remark),
    ...set_aside.map(unused),
    element("div", { className: "actions" }, ...next, button("Show samples", () => go("person", person))),
  ];
}

export function decision(answer) {
  const { outcome, person, identifier, reason, candidates, set_aside, notes, pictures = {} } = answer;
  return [
    banner(outcome, HEADLINES[outcome], identifier ? `${person} (${identifier})` : person, reason),
    ...set_aside.map(unused),
    ...(candidates.length ? [...evidence(answer), ...ranking(answer)] : []),
    drawings(pictures, candidates[0]?.person),
    ...notes.map(quiet),
  ];
}

function banner(kind, headline, person, reason) {
  const name = person && fitted(element("strong", {}, person));
  return element("div", { className: `banner ${kind}` }, element("h2", {}, headline), name, element("p", {}, reason));
}

// Each bar is drawn against the score that a match needs, and is green only on a match.
function evidence({ candidates: [best], threshold, person }) {
  const row = (label, value, counts) => {
    const bar = element("span", { className: value < 0 ? "against" : person ? "for" : "" });
    const end = Math.max(0, Math.min(100, ZERO_AT + (counts ? ((NEEDED_AT - ZERO_AT) * value) / threshold : 0)));
    Object.assign(bar.style, { marginLeft: `${Math.min(end, ZERO_AT)}%`, width: `${Math.abs(end - ZERO_AT)}%` });
    const text = counts ? signed(value) : "not counted";
    return element("div", { className: "share" }, element("span", {}, label), element("div", { className: "bar" }, bar), text);
  };
  return [
    element("h3", {}, person ? `Evidence about ${person}` : `Evidence about ${best.person}, who was not matched`),
    ...Object.entries(best.evidence).map(([modality, value]) => row(capitalised(modality), value, !best.uncalibrated.includes(modality))),
    threshold && row("Score", best.score, true),
    threshold && quiet(`The line marks the score that a match needs: ${signed(threshold)}. Red, to the left, counts against.`),
  ];
}

function ranking({ candidates }) {
  const modalities = [...new Set(candidates.flatMap((candidate) => Object.keys(candidate.evidence)))];
  const cell = ({ evidence, uncalibrated }, modality) => modality in evidence && signed(evidence[modality]) + (uncalibrated.includes(modality) ? " raw" : "");
  const rows = candidates.map((each) => [each.person, signed(each.score), ...modalities.map((modality) => cell(each, modality))]);
  return [element("h3", {}, "Candidates"), table(["Person", "Score", ...modalities.map(capitalised)], rows, "stacked scores")];
}
