// The end of a game: its score beside those of others.

// From the cross, or with # from a free start. Chance is the mean of notebook 01's random games.
export const YARDSTICKS = {
  "5T": { chance: 54, "a game by hand (Gillioz)": 124, "the record (Rosin)": 178 },
  "5D": { "the record (Rosin)": 82 },
  "4T": { "the record (Hyyrö and Poranen)": 62 },
  "4D": { "the record (Hyyrö and Poranen)": 35 },
  "5T#": { "the best published from any 36 dots (Boyer)": 190 },
  "5D#": { "the best published from any 36 dots (Bartsch)": 102 },
};

const yardsticksOf = ({ variant, isFromCross }) =>
  isFromCross || variant.endsWith("#") ? Object.entries(YARDSTICKS[variant]) : [];

export function endingInWords(view) {
  const others = yardsticksOf(view).map(([name, score]) => `${name} ${score}`);
  return `Game over at ${view.played.length}.${others.length ? ` Compare ${others.join(", ")}.` : ""}`;
}

// A bar for each score, from the lowest up.
export function drawEnding(table, view) {
  const own = ["this game", view.played.length];
  const rows = [...yardsticksOf(view), own].sort((a, b) => a[1] - b[1]);
  table.replaceChildren();
  table.createCaption().textContent = `Game over: ${own[1]} move${own[1] === 1 ? "" : "s"}`;
  for (const each of rows.length > 1 ? rows : []) {
    const row = table.insertRow();
    row.classList.toggle("own", each === own);
    for (const text of each) row.insertCell().textContent = text;
    row.insertCell().appendChild(document.createElement("i")).style.width = `${(100 * each[1]) / rows.at(-1)[1]}%`;
  }
}
