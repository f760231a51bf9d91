// The rules of Morpion Solitaire: the twin of core/game.py. A move is [x, y, direction, position].
export const STEPS = { H: [1, 0], V: [0, 1], DP: [1, -1], DN: [1, 1] };
export const DIRECTIONS = Object.keys(STEPS);
export const VARIANTS = ["5T", "5D", "4T", "4D"];
export const SPAN = 56;
const MAX_COORDINATE = 1_000_000;
const MARGIN = 12; // So that whatever looks round a dot stays on the plane.
export const SIZE = SPAN + 2 * MARGIN;
export const CELL_STEPS = Object.values(STEPS).map(([dx, dy]) => dy * SIZE + dx);
// A cell has a bit for its dot, and one for the segment that leaves it in each direction.
export const DOT = 1;
export const segmentBit = (direction) => 2 << direction;

export const sameMove = (a, b) => a.every((each, index) => each === b[index]);

// The usual spelling of a variant: "5T" for "t5", and for 5T#, which is played by the same rules.
export function rulesName(given) {
  const text = typeof given === "string" ? given.trim() : "";
  const name = [...text.replace(/^(5.|.5)\s*#$/, "$1").toUpperCase()].sort().join("");
  if (!VARIANTS.includes(name)) throw new Error(`unknown variant ${JSON.stringify(given)}: use ${VARIANTS.join(", ")}`);
  return name;
}

// `open` has every move that the rules allow, and `legal` those of them that stay on the board.
export class Game {
  constructor(variant, start, moves = []) {
    const isCoordinate = (value) => Number.isInteger(value) && Math.abs(value) <= MAX_COORDINATE;
    const isDot = (dot) => dot?.length === 2 && [0, 1].every((axis) => isCoordinate(dot[axis]));
    if (!Array.isArray(start) || !start.length || start.length > SPAN * SPAN || !start.every(isDot)) {
      throw new Error("the start must be a list of dots, each two whole numbers");
    }
    Object.assign(this, { variant: rulesName(variant), length: Number(variant[0]), history: [] });
    this.start = [...new Map(start.map((dot) => [`${dot}`, dot])).values()];
    this.origin = [0, 1].map((axis) => {
      const values = start.map((dot) => dot[axis]);
      return Math.floor((SIZE - 1 - Math.min(...values) - Math.max(...values)) / 2);
    });
    if (!start.every((dot) => this.isOnBoard(dot))) throw new Error(`the start is wider than ${SPAN} cells`);
    this.cells = new Uint8Array(SIZE * SIZE);
    for (const dot of start) this.cells[this.cellOf(dot)] = DOT;
    const found = new Map(start.flatMap((dot) => this.movesThrough(dot)).map((move) => [`${move}`, move]));
    this.setOpen([...found.values()]);
    for (const move of moves) this.play(move);
  }

  get score() {
    return this.history.length;
  }

  get isAtEdge() {
    return this.open.length > this.legal.length;
  }

  setOpen(moves) {
    [this.open, this.legal] = [moves, moves.filter((move) => this.isOnBoard(move))];
  }

  cellOf(dot) {
    return (dot[1] + this.origin[1]) * SIZE + dot[0] + this.origin[0];
  }

  isOnBoard(dot) {
    return this.origin.every((shift, axis) => dot[axis] + shift >= MARGIN && dot[axis] + shift < MARGIN + SPAN);
  }

  line([x, y, direction, position]) {
    const [dx, dy] = STEPS[direction];
    return Array.from({ length: this.length }, (_, at) => [x + (at - position) * dx, y + (at - position) * dy]);
  }

  // The index of the one dot that a line lacks, or -1 if the line is no move.
  gapIn(first, direction) {
    const [step, apart] = [CELL_STEPS[direction], this.variant[1] === "D" ? 1 : 0];
    for (let at = -apart; at < this.length - 1 + apart; at++) {
      if (this.cells[first + at * step] & segmentBit(direction)) return -1;
    }
    let gap = -1;
    for (let at = 0; at < this.length; at++) {
      if (this.cells[first + at * step] & DOT) continue;
      if (gap >= 0) return -1;
      gap = at;
    }
    return gap;
  }

  movesThrough([x, y]) {
    const moves = [];
    DIRECTIONS.forEach((name, direction) => {
      const [dx, dy] = STEPS[name];
      for (let back = 0; back < this.length; back++) {
        const gap = this.gapIn(this.cellOf([x, y]) - back * CELL_STEPS[direction], direction);
        if (gap >= 0) moves.push([x + (gap - back) * dx, y + (gap - back) * dy, name, gap]);
      }
    });
    return moves;
  }

  // Draws a move, or erases it. The list of legal moves is left as it is.
  toggle(move) {
    const [cell, direction] = [this.cellOf(move), DIRECTIONS.indexOf(move[2])];
    this.cells[cell] ^= DOT;
    for (let at = 0; at < this.length - 1; at++) {
      this.cells[cell + (at - move[3]) * CELL_STEPS[direction]] ^= segmentBit(direction);
    }
  }

  openAfter(move) {
    this.toggle(move);
    const kept = this.open.filter((other) => {
      const direction = DIRECTIONS.indexOf(other[2]);
      return this.gapIn(this.cellOf(other) - other[3] * CELL_STEPS[direction], direction) >= 0;
    });
    const open = [...kept, ...this.movesThrough(move)];
    this.toggle(move);
    return open;
  }

  play(given) {
    const move = this.open.find((each) => sameMove(each, given));
    if (!move || !this.isOnBoard(move)) {
      const fault = move ? "is beyond the board's edge" : `is illegal in ${this.variant}`;
      throw new Error(`move ${this.score + 1}, at (${given[0]}, ${given[1]}), ${fault}`);
    }
    this.setOpen(this.openAfter(move));
    this.toggle(move);
    this.history.push(move);
    return this;
  }
}
