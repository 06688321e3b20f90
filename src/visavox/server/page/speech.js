// What to say, and when it has been said.

const SENTENCES = [
  "My brother keeps a yellow boat by the old mill, and we row it upstream whenever the weather is fine.",
  "Please bring five warm loaves, a jar of plum jam and some fresh cheese to the village hall before noon.",
  "The evening train moves slowly past the farms, while a few passengers watch the moon rise above the hills.",
  "We found a bright blue feather on the path, and wondered which bird had flown over the garden that morning.",
];
const [LONGEST_S, LONGEST_SILENCE_S] = [15, 8];
const [ABOVE_NOISE_DB, BELOW_PEAK_DB, FAINTEST_DB] = [10, 25, -65];

export function sentences(count) {
  const first = Math.floor(Math.random() * SENTENCES.length);
  return [...SENTENCES, ...SENTENCES].slice(first, first + count).join(" ");
}

// The less that has been said, the longer the pause that ends it: a cough, or a slow reader's first word, ends nothing.
export function hasSpeechEnded(levels, seconds) {
  const sorted = [...levels].sort((a, b) => a - b);
  const [noise, peak] = [sorted[Math.floor(sorted.length / 5)], sorted.at(-3) ?? 0];
  const isSpeech = levels.map((level) => level > Math.max(noise + ABOVE_NOISE_DB, peak - BELOW_PEAK_DB, FAINTEST_DB));
  const tick = seconds / levels.length;
  const spoken = tick * isSpeech.filter(Boolean).length;
  const pause = spoken < 0.4 ? seconds : tick * (levels.length - 1 - isSpeech.lastIndexOf(true));
  return seconds >= LONGEST_S || pause >= (spoken < 0.4 ? LONGEST_SILENCE_S : spoken < 1 ? 2.5 : 1.2);
}
