// The twin of connect.py.
import { winningFour } from "./fours.js";

const [OWN_WINS, OTHER_WINS, FIRST_PLAYER, LEGAL] = [2, 3, 4, 5];

export class Rules {
  constructor({ rows, columns, in_a_row, gravity }) {
    this.size = rows * columns;
    this.drop = gravity ? columns : 0;
    this.lines = [];
    for (let cell = 0; cell < this.size; cell++) {
      for (const [dx, dy] of [[1, 0], [0, 1], [1, -1], [1, 1]]) {
        const x = (cell % columns) + dx * (in_a_row - 1);
        const y = Math.floor(cell / columns) + dy * (in_a_row - 1);
        if (x >= columns || y < 0 || y >= rows) continue;
        this.lines.push(Array.from({ length: in_a_row }, (_, step) => cell + step * (dy * columns + dx)));
      }
    }
  }

  // The network's planes, the moves worth trying, and the value if it is plain to see.
  observe(moves) {
    const { size, drop } = this;
    const stones = new Int8Array(size);
    const planes = new Float32Array((LEGAL + 1) * size);
    planes.fill(1 - (moves.length % 2), FIRST_PLAYER * size, (FIRST_PLAYER + 1) * size);
    moves.forEach((cell, turn) => {
      const side = (moves.length - turn) % 2;
      stones[cell] = 1 - 2 * side;
      planes[side * size + cell] = 1;
    });
    const winning = [];
    for (const line of this.lines) {
      const total = line.reduce((sum, cell) => sum + stones[cell], 0);
      if (total === -line.length) winning.push(...line);
      if (Math.abs(total) !== line.length - 1) continue;
      planes[(total > 0 ? OWN_WINS : OTHER_WINS) * size + line.find((cell) => !stones[cell])] = 1;
    }
    const isOpen = (cell) => !stones[cell] && (!drop || cell + drop >= size || stones[cell + drop]);
    const legal = winning.length ? [] : [...stones.keys()].filter(isOpen);
    for (const cell of legal) planes[LEGAL * size + cell] = 1;
    const [wins, blocks] = [OWN_WINS, OTHER_WINS].map((plane) =>
      legal.filter((cell) => planes[plane * size + cell]),
    );
    const offered = wins.length ? wins : blocks.length ? blocks : legal;
    const lost = winning.length || blocks.length > 1;
    const exact = wins.length ? 1 : lost ? -1 : legal.length ? null : 0;
    if (exact === null && !drop && this.lines[0].length >= 5) {
      const four = winningFour(this.lines, stones, blocks);
      if (four !== undefined) return { planes, legal, winning, offered: [four], exact: 1 };
    }
    return { planes, legal, winning, offered, exact };
  }

  describe(moves) {
    const { legal, winning } = this.observe(moves);
    return { legal, winning };
  }
}
