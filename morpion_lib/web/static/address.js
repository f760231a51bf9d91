// The page's address and history. An address that carries a game always opens at that position.
// Browsers limit how often the history may be written. Past a burst, it is written when the reader pauses.
const [BURST, BURST_MS, SETTLED_MS] = [20, 10000, 300];

export const isEmbedded = window !== top;

// The game in the address, if any. A blog or a mail program may have escaped its punctuation.
export function linked() {
  const text = location.hash.replace(/%([0-7][\da-f])/gi, (escape) => decodeURIComponent(escape));
  const [record] = text.match(/(?<=^#)MS\d+:[^&]*/i) ?? [];
  return record && { record, turn: Number(text.match(/[&;]move=(\d+)/)?.[1] ?? Infinity) };
}

export const linkTo = (record, turn) => `${location.href.split("#")[0]}#${record}&move=${turn}`;

// The game that this entry of the history last showed.
export const lastShown = () => history.state?.game;

let timer;
let recent = 0;

// Notes the game for a reload, or for Back. A link in the address is left one step back.
export function note(game) {
  clearTimeout(timer);
  if (linked()) history.pushState(null, "", location.href.split("#")[0]);
  const write = () => history.replaceState({ game: JSON.parse(JSON.stringify(game)) }, "");
  if (recent >= BURST && history.state) return void (timer = setTimeout(write, SETTLED_MS));
  recent++;
  setTimeout(() => recent--, BURST_MS);
  write();
}

addEventListener("popstate", () => clearTimeout(timer));
