// The reader's own games. Each has an entry of its own in the browser, so that no tab writes over another's.
import { Session } from "./session.js";
import { FOLDER, storageOf } from "./storage.js";

const MAX_GAMES = 20;

const linesOf = (game) => JSON.stringify(game?.lines);
export const longestOf = (game) => Math.max(...game.lines.map((line) => line.length));

export class Shelf {
  #storage = storageOf("morpion");
  #seen = new WeakMap(); // For each session, its lines when it was last taken or kept.

  // `kindOf(game)` names the games whose scores compare.
  constructor(kindOf) {
    this.kindOf = kindOf;
    this.isLasting = true;
    this.#adoptSingleSlots();
  }

  // As stored, the last played first.
  games() {
    const all = this.#storage.names().map((id) => ({ ...this.#storage.read(id), id }));
    const isWhole = ({ variant, start, lines }) => variant && start?.every?.(Array.isArray) && lines?.every?.(Array.isArray);
    return all.filter(isWhole).sort((a, b) => b.time - a.time);
  }

  // A session for a game. If that is on the shelf, it is as it was last kept there.
  take(game) {
    const session = new Session({ ...game, ...this.#storage.read(game.id) });
    this.#seen.set(session, linesOf(session));
    return session;
  }

  // A game becomes the reader's own with its first new move.
  keep(session) {
    const isChanged = linesOf(session) !== this.#seen.get(session);
    const stored = session.id && this.#storage.read(session.id);
    const isCurrent = stored && linesOf(stored) === this.#seen.get(session);
    if (!isChanged && !isCurrent) return;
    // If another tab has played on in this game, both go on, as two games.
    if (!isCurrent) session.id = crypto.getRandomValues(new Uint32Array(2)).join("-");
    this.#seen.set(session, linesOf(session));
    const time = isChanged ? Date.now() : stored.time;
    this.isLasting = this.#storage.write(session.id, { ...session.toJSON(), time });
    if (!isCurrent) this.#trim();
  }

  #trim() {
    const games = this.games();
    const byScore = [...games].reverse().sort((a, b) => longestOf(a) - longestOf(b));
    const best = [...new Map(byScore.map((game) => [this.kindOf(game), game])).values()];
    for (const game of games.slice(MAX_GAMES)) if (!best.includes(game)) this.#storage.remove(game.id);
  }

  // Readers may still have a game from when the page had one slot for each of its addresses.
  #adoptSingleSlots() {
    const slots = ["", "index.html", "morpion.html"].map((page) => `morpion ${FOLDER}${page}`);
    for (const kind of ["sessionStorage", "localStorage"]) {
      try {
        const keys = Object.keys(window[kind]).filter((key) => slots.includes(key.split("#")[0]));
        for (const key of keys) this.#adopt(window[kind], key);
      } catch {
        // There is no such storage.
      }
    }
  }

  #adopt(store, key) {
    try {
      const session = new Session(JSON.parse(store.getItem(key)));
      if (longestOf(session)) this.keep(session);
      if (this.isLasting) store.removeItem(key);
    } catch {
      // It is damaged.
    }
  }
}
