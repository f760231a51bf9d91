// Naming a start: the twin of core/symmetry.py. `starts` is morpion.json's: dots by name, then by length of line.
const FREE_DOTS = 36;

const cornerOf = (dots) => [0, 1].map((axis) => Math.min(...dots.map((dot) => dot[axis])));

export const sameDots = (first, second) => `${first.map(String).sort()}` === `${second.map(String).sort()}`;

const shifted = (places, [left, top]) => places.map(([x, y, ...rest]) => [x - left, y - top, ...rest]);

// Its name in `starts`, wherever it lies, or undefined.
export function startName({ variant, start }, starts) {
  const shape = (dots) => shifted(dots, cornerOf(dots));
  return Object.keys(starts).find((name) => sameDots(shape(starts[name][variant[0]]), shape(start)));
}

const isUsual = (game, starts) => ["the cross", "the pipe"].includes(startName(game, starts));

// The name to show beside a score, so that it is not taken for a record from the cross.
export function labelOf(game, starts) {
  const { variant, start } = game;
  if (isUsual(game, starts)) return variant;
  if (variant[0] !== "5") return `${variant} (${start.length} dots)`;
  return start.length === FREE_DOTS ? `${variant}#` : `${variant}# (${start.length} dots)`;
}

// A record from a shifted cross or pipe, moved to where those starts lie. Any other as it is.
export function inUsualFrame(record, starts) {
  if (!isUsual(record, starts)) return record;
  const corner = cornerOf(record.start);
  return { ...record, start: shifted(record.start, corner), moves: shifted(record.moves, corner) };
}
