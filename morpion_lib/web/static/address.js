// The page's address and history. An address that carries a game always opens at that position.
const SETTLED_MS = 300; // Browsers limit how often the history may be written.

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

let noted, timer;

// Notes the game for a reload, or for Back. Any but the link's own leaves the link one step back.
export function note(session, isTheLinks) {
  clearTimeout(timer);
  if (linked() && (isTheLinks || isEmbedded)) return;
  if (linked()) history.pushState(null, "", location.href.split("#")[0]);
  const write = () => history.replaceState({ game: session.toJSON() }, "");
  if (session === noted && session.id === lastShown()?.id && history.state) timer = setTimeout(write, SETTLED_MS);
  else write();
  noted = session;
}

addEventListener("popstate", () => clearTimeout(timer));
