// Pentasol: the twin of records/pentasol.py.
import { contentOf, heading, readHeading } from "./comments.js";
import { DIRECTIONS } from "./solitaire.js";
import { inUsualFrame, startName } from "./starts.js";

const SIGNS = "-|/\\"; // In the order of DIRECTIONS.
const CORNER = 3; // The reference point is this cell of the cross, both across and down.
const WRITTEN_AT = 25; // Where published files have the cross's first row and column.
const CENTRE = 2; // Of a line: it is k steps from the dot.

const POINT = String.raw`^\(? ?([+-]?\d{1,6})(?: ?[,;] ?| )([+-]?\d{1,6}) ?\)?`;
const REFERENCE = new RegExp(`${POINT}$`);
const MOVE = new RegExp(String.raw`${POINT}[ ,;]*([-|/\\])[ ,;]*([+-]?) ?(\d{1,6})$`);
const MISTYPED_MOVE = /^\W?\w{1,3} ?[,;.] ?\w{1,3} ?[)\]}] ?[-|/\\].{0,4}$/; // Not a title.
// It begins or ends as a move does, so it may be a damaged one, and is not a note.
const PART_OF_A_MOVE = new RegExp(String.raw`${POINT}|^\(\W*\d{0,3}\W*$|[-|/\\][ ,;]*[+-]? ?\d\W*$`);

// Where the cross lies in the file, and the sign of k, if its moves begin at or after this line.
function frameAt(content) {
  const [point, move] = [content.match(REFERENCE), content.match(MOVE)];
  // MSR's own program writes no reference point, the cross's corner at (1, 1), and k's opposite sign.
  if (move?.slice(1, 3).every((value) => value >= 0 && value <= 11)) return { left: 1, top: 1, sign: -1 };
  if (point) return { left: point[1] - CORNER, top: point[2] - CORNER, sign: 1 };
  if (move || MISTYPED_MOVE.test(content) || (content[0] === "(" && content.match(POINT))) {
    throw new Error("the reference point, such as (28,28), must come first, alone on its line");
  }
}

export function read(text, starts) {
  const lines = text.split("\n");
  const [{ variant, metadata }, contents] = [readHeading(lines), lines.map(contentOf)];
  const last = contents.findLastIndex((content) => PART_OF_A_MOVE.test(content) || MISTYPED_MOVE.test(content));
  if (variant[0] !== "5") throw new Error(`Pentasol has only lines of five, so it cannot be ${variant}`);
  const moves = [];
  let frame;
  for (const [index, content] of contents.entries()) {
    if (moves.length && index > last) break; // The rest is a note.
    if (!content) continue;
    if (!frame && (frame = frameAt(content))?.sign !== -1) continue;
    const [, x, y, mark, minus, steps] = content.match(MOVE) ?? [];
    if (!mark) throw new Error(`line ${index + 1} is not a move`);
    const position = CENTRE - frame.sign * Number(minus + steps);
    moves.push([x - frame.left, y - frame.top, DIRECTIONS[SIGNS.indexOf(mark)], position]);
  }
  if (!frame) throw new Error("it is not a game, or a picture that carries one");
  return { variant, start: starts["the cross"][5], moves, metadata };
}

export function written(record, starts) {
  if (record.variant[0] !== "5" || startName(record, starts) !== "the cross") {
    throw new Error("Pentasol has only lines of five, from the cross: save this game as .msr or .json");
  }
  const point = (x, y) => `(${x + WRITTEN_AT},${y + WRITTEN_AT})`;
  const line = ([x, y, direction, position]) =>
    `${point(x, y)} ${SIGNS[DIRECTIONS.indexOf(direction)]} ${CENTRE - position}`;
  return [...heading(record), point(CORNER, CORNER), ...inUsualFrame(record, starts).moves.map(line)].join("\n");
}
