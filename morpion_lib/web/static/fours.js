// The twin of fours.py: wins by continuous fours.
const MOST_TRIED = 100;

// The empty cells, in order, of the lines on which `side` has `held` stones and the other has none.
function gaps(lines, stones, side, held) {
  const found = new Set();
  for (const line of lines) {
    const total = line.reduce((sum, cell) => sum + stones[cell], 0);
    if (total !== side * held || line.some((cell) => stones[cell] === -side)) continue;
    for (const cell of line) if (!stones[cell]) found.add(cell);
  }
  return [...found].sort((a, b) => a - b);
}

// The first move of a forced win for the player whose stones are 1, or undefined.
// `threats` are the cells where the other player would win at once.
export function winningFour(lines, stones, threats, budget = { left: MOST_TRIED }) {
  const short = lines[0].length - 1;
  for (const four of gaps(lines, stones, 1, short - 1)) {
    if (threats.some((cell) => cell !== four) || budget.left-- <= 0) continue;
    const after = stones.slice();
    after[four] = 1;
    const replies = gaps(lines, after, 1, short);
    if (replies.length > 1) return four;
    after[replies[0]] = -1;
    if (winningFour(lines, after, gaps(lines, after, -1, short), budget) !== undefined) return four;
  }
}
