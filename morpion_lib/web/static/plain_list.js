// A game as a plain list of dots and moves: the twin of the reader in records/plain_list.py.
import { contentOf, readHeading } from "./comments.js";
import { moveOf } from "./gillioz.js";

const POINT = String.raw`\(\s*[+-]?\d{1,7}\s*[,;]\s*[+-]?\d{1,7}\s*\)[\s,;]*`;
const START = new RegExp(String.raw`^start ?:?\s*(?:${POINT})+`, "im");
const MOVE = new RegExp(String.raw`\d{1,6}\s*[:.]\s*(?:${POINT}){3}`, "gy");
// What is left of a damaged move or dot, which must not pass for a note.
const PART_OF_A_MOVE = /^\d+ ?(:|\n|$)|^\(\W*\d{0,3}\b|\d ?[,;] ?-?\d+ ?\)/;

const numbersIn = (text) => text.match(/[+-]?\d+/g).map(Number);

// Undefined if the text is no such list.
export function fromPlainList(text) {
  const lines = text.split("\n");
  const content = lines.map(contentOf).join("\n");
  const found = content.match(START);
  if (!found) return;
  const [{ variant, metadata }, moves] = [readHeading(lines), []];
  let rest = content.slice(found.index + found[0].length);
  for (const [entry] of rest.matchAll(MOVE)) {
    const [number, x, y, ...ends] = numbersIn(entry);
    if (number !== moves.length + 1) break;
    moves.push(moveOf([...ends, x, y], moves.length, variant));
    rest = rest.slice(entry.length);
  }
  if (PART_OF_A_MOVE.test(rest)) throw new Error(`move ${moves.length + 1} is missing or damaged`);
  return { variant, start: found[0].match(/\([^)]*\)/g).map(numbersIn), moves, metadata };
}
