// The reader's own games, for either page. Each has an entry of its own, so that no tab writes over another's.
// A game has `lines`, which are lists of moves, and an `id` once it is the reader's own.
const MAX_GAMES = 20;
const WHEN = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

const linesOf = (game) => JSON.stringify(game?.lines);
const beginsWith = (line, moves) => moves.every((move, turn) => `${move}` === `${line[turn]}`);
const holds = (game, other) => other.lines.every((moves) => game.lines.some((line) => beginsWith(line, moves)));
export const counted = (moves) => `${moves} move${moves === 1 ? "" : "s"}`;

export class Shelf {
  #seen = new WeakMap(); // For each game, its lines when it was last taken or kept.
  #begun = new Set(); // The ids given in this tab.
  isLasting = true;

  // `describe(game)` gives its `label`, the `kind` within which it is compared, and its `merit` there.
  // It gives nothing, or throws, for a game that this page cannot show.
  constructor(storage, describe) {
    Object.assign(this, { storage, describe });
  }

  canShow(game) {
    try {
      return game.lines.every(Array.isArray) && Boolean(this.describe(game));
    } catch {
      return false;
    }
  }

  // As stored, the last played first.
  games() {
    const all = this.storage.names().map((id) => ({ ...this.storage.read(id), id }));
    return all.filter((game) => this.canShow(game)).sort((a, b) => b.time - a.time);
  }

  // A game that is put on the board becomes the reader's own only with its first new move.
  take(game) {
    this.#seen.set(game, linesOf(game));
    return game;
  }

  keep(game, now = Date.now()) {
    const [seen, stored] = [this.#seen.get(game), game.id && this.storage.read(game.id)];
    const isChanged = linesOf(game) !== seen;
    const isCurrent = stored && linesOf(stored) === seen;
    if (!isChanged && !isCurrent && (!game.id || (this.canShow(stored) && holds(stored, game)))) return;
    // Moves that another tab may have played are never written over: both games go on.
    const isAnother = !isCurrent || !(holds(game, stored) || this.#begun.has(game.id));
    if (isAnother) this.#begun.add((game.id = crypto.getRandomValues(new Uint32Array(2)).join("-")));
    const time = isChanged || isAnother ? now : stored.time;
    this.isLasting = this.storage.write(game.id, { ...JSON.parse(JSON.stringify(this.take(game))), time });
    if (isAnother) this.#trim();
  }

  // Fills the menu "Your games".
  list(select, shown) {
    const games = this.games();
    const option = (game) => new Option(`${this.describe(game).label}, ${WHEN.format(game.time || 0)}`, game.id);
    const title = Object.assign(new Option(games.length ? `${games.length} kept` : "none yet", ""), { disabled: true });
    select.replaceChildren(title, ...games.map(option));
    select.value = games.find((game) => game.id === shown.id && linesOf(game) === linesOf(shown))?.id ?? "";
    select.disabled = !games.length;
  }

  #trim() {
    const games = this.games().map((game) => ({ id: game.id, ...this.describe(game) }));
    const byMerit = [...games].reverse().sort((a, b) => a.merit - b.merit);
    const best = [...new Map(byMerit.map((game) => [game.kind, game])).values()];
    for (const game of games.slice(MAX_GAMES)) if (!best.includes(game)) this.storage.remove(game.id);
  }
}
