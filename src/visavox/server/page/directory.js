// Everyone's name, to search and to suggest.
import { call } from "./desk.js";
import { button, element, fill } from "./dom.js";

const MOST_SUGGESTED = 5;
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ŧ: "t", þ: "th", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };
const { compare } = new Intl.Collator(undefined, { numeric: true });

let people = [];
let latest = null;

const plain = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\p{Cf}'`´‘’ʻʼ′]/gu, "").replace(/[^ -~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);

// Resolves with the gallery's description. An answer that a later one has overtaken is dropped.
export async function refreshDirectory() {
  const asked = (latest = call("GET", "gallery"));
  const gallery = await asked;
  if (asked === latest) {
    people = Object.entries(gallery.people).map(([name, counts]) => ({ name, counts, plain: plain(name).replace(/\s/g, "") }));
    people.sort((a, b) => compare(a.name, b.name));
  }
  return gallery;
}

export const headcount = () => people.length;

export const isEnrolled = (typed) => people.some(({ name }) => name === typed.trim().normalize());

// Those whose names hold every word, in any order.
export function search(text) {
  const words = plain(text).split(/[\s,-]+/);
  return people.filter((person) => words.every((word) => person.plain.includes(word)));
}

// A browser's own list would hide Søren from someone who types "soren".
export function suggestNames(input) {
  const list = element("div", { className: "suggestions", role: "group", ariaLabel: "Enrolled names" });
  const choose = (name) => {
    input.value = name;
    input.dispatchEvent(new Event("input"));
    input.focus();
  };
  input.closest("label").after(list);
  input.form.addEventListener("reset", () => fill(list));
  input.addEventListener("input", () => {
    const found = input.value.trim() && !isEnrolled(input.value) ? search(input.value) : [];
    const shortest = found.sort((a, b) => a.plain.length - b.plain.length).slice(0, MOST_SUGGESTED);
    fill(list, ...shortest.map(({ name }) => button(name, () => choose(name))));
  });
}
