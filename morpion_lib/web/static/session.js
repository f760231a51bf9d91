// A game on the page, with its future and its branches: the twin of widgets/lines.py.
import { credit } from "./metadata.js";
import { Game, sameMove } from "./solitaire.js";
import { labelOf, startName } from "./starts.js";

const MAX_LINES = 100;

function shared(first, second) {
  const differs = first.findIndex((move, turn) => !second[turn] || !sameMove(move, second[turn]));
  return differs < 0 ? first.length : differs;
}

// Of a game's lines, the one on which the reader played most: how many moves it borrows, and how many it adds.
export function ownPart({ lines, given = 0 }) {
  const parts = lines.map((line) => {
    const borrowed = Math.min(given, shared(line, lines[0]));
    return { borrowed, added: line.length - borrowed };
  });
  return parts.reduce((best, each) => (each.added > best.added ? each : best));
}

export class Session {
  // `given` is how many moves of the first line came from a record, whose `metadata` they keep.
  // Only the reader's own games have an `id`: see shelf.js.
  constructor({ id, variant, start, lines = [[]], current = 0, turn = Infinity, metadata = {}, given = 0 }) {
    Object.assign(this, { id, variant, start, lines, current, metadata, given });
    this.goTo(Infinity); // Checks the whole line.
    this.goTo(turn);
  }

  toJSON() {
    return { ...this, game: undefined, turn: this.game.score };
  }

  get line() {
    return this.lines[this.current];
  }

  goTo(turn) {
    this.game = new Game(this.variant, this.start, this.line.slice(0, Math.max(0, turn)));
  }

  switchTo(index) {
    this.current = index;
    this.goTo(Infinity);
  }

  play(moves) {
    for (const move of moves) this.game.play(move);
    const played = [...this.game.history];
    const known = [this.current, ...this.lines.keys()].find(
      (index) => shared(played, this.lines[index]) === played.length,
    );
    if (known !== undefined) this.current = known;
    else if (shared(this.line, played) === this.line.length) this.lines[this.current] = played;
    else {
      if (this.lines.length === MAX_LINES) {
        const lengths = this.lines.map((line, index) => (index ? line.length : Infinity));
        this.lines.splice(lengths.indexOf(Math.min(...lengths)), 1);
      }
      this.current = this.lines.push(played) - 1;
    }
  }

  // A branch is not its author's game: it says what it borrows.
  record(moves) {
    const kept = Math.min(this.given, shared(moves, this.lines[0]));
    const description = credit(this.metadata, this.given, kept);
    const metadata = kept === moves.length ? this.metadata : kept ? { description } : {};
    return { variant: this.variant, start: this.start, moves, metadata };
  }

  // What board.js draws. It holds the whole line, so that the grid keeps still as one steps through.
  view(starts, estimates = []) {
    const { game, lines } = this;
    const places = [...this.start, ...this.line, ...game.legal];
    const edges = (pick) => [0, 1].map((axis) => pick(...places.map((place) => place[axis])));
    const from = (line, index) => (index ? `, new from move ${shared(lines[0], line) + 1}` : "");
    return {
      variant: labelOf(this, starts),
      isFromCross: startName(this, starts) === "the cross",
      isAtEdge: game.isAtEdge,
      box: [...edges(Math.min), ...edges(Math.max)],
      start: this.start,
      played: game.history.map((move) => ({ move, line: game.line(move) })),
      legal: game.legal.map((move, index) => ({ move, line: game.line(move), estimate: estimates[index] ?? null })),
      length: this.line.length,
      lines: lines.map((line, index) => `${index + 1}: ${line.length} moves${from(line, index)}`),
      line: this.current,
    };
  }
}
