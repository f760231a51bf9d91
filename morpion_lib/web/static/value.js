// The learned value: the twin of value/evaluator.py. web/solitaire.py writes its weights.
import { CELL_STEPS, DIRECTIONS, DOT, segmentBit } from "./solitaire.js";

const SIGHT = 4;

export class Value {
  constructor(weights) {
    Object.assign(this, weights, { embeddings: Int16Array.from(weights.embeddings) });
    this.numbers = new Uint16Array(1 << 17);
    for (const [code, number] of weights.patterns) this.numbers[code] = number;
    this.cell = new Int32Array(this.linear.length);
  }

  // Adds what some cells of the grid contribute, times `sign`, to `sums`.
  addCells(sums, grid, cells, sign) {
    const { embeddings, cell: own } = this;
    for (const cell of cells) {
      own.fill(0);
      CELL_STEPS.forEach((step, direction) => {
        let code = 0;
        for (let at = 0; at <= 2 * SIGHT; at++) {
          const there = grid[cell + (at - SIGHT) * step];
          code |= (there & DOT) << at;
          if (at < 2 * SIGHT && there & segmentBit(direction)) code |= 512 << at;
        }
        const row = this.numbers[code] * own.length + (direction < 2 ? 0 : embeddings.length / 2);
        for (let channel = 0; channel < own.length; channel++) own[channel] += embeddings[row + channel];
      });
      for (let channel = 0; channel < own.length; channel++) sums[channel] += sign * Math.max(0, own[channel]);
    }
  }

  sumsOf(game) {
    const sums = new Int32Array(this.cell.length);
    const dots = [...game.start, ...game.history].map((dot) => game.cellOf(dot));
    this.addCells(sums, game.cells, new Set(dots.flatMap((dot) => inSight(dot))), 1);
    return sums;
  }

  sumsAfter(game, sums, move) {
    const [after, dot] = [sums.slice(), game.cellOf(move)];
    const along = { direction: DIRECTIONS.indexOf(move[2]), before: move[3], after: game.length - 1 - move[3] };
    const cells = inSight(dot, along);
    this.addCells(after, game.cells, cells, -1);
    game.toggle(move);
    this.addCells(after, game.cells, cells, 1);
    game.toggle(move);
    return after;
  }

  head(sums) {
    let total = this.offset;
    const units = [...this.bias];
    sums.forEach((sum, channel) => {
      const input = sum * this.inputScale;
      total += input * this.linear[channel];
      for (let unit = 0; unit < units.length; unit++) units[unit] += input * this.hidden[channel][unit];
    });
    units.forEach((unit, index) => (total += Math.max(0, unit) * this.output[index]));
    return this.outputScale * total;
  }

  // The moves to come after each legal move: exactly 0, or at least 1.
  estimates(game, sums = this.sumsOf(game)) {
    return game.legal.map((move) =>
      game.openAfter(move).length ? Math.max(1, this.head(this.sumsAfter(game, sums, move))) : 0,
    );
  }
}

// The cells that see a dot, or any of its line.
function inSight(dot, line = {}) {
  const cells = [dot];
  CELL_STEPS.forEach((step, direction) => {
    const { before, after } = direction === line.direction ? line : { before: 0, after: 0 };
    for (let at = -SIGHT - before; at <= SIGHT + after; at++) if (at) cells.push(dot + at * step);
  });
  return cells;
}
