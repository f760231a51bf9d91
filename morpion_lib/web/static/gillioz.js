// M. Gillioz's two formats: the twin of records/pymorpion.py and records/web_game.py.
import { fields, listIn } from "./documents.js";
import { DIRECTIONS, STEPS } from "./solitaire.js";

function variantIn(record, length, disjoint) {
  const [segments, flag] = [length, disjoint].map((name) => record[name.toLowerCase()]);
  if (segments !== 3 && segments !== 4) throw new Error(`"${length}" must be 3 or 4`);
  if (typeof flag !== "boolean") throw new Error(`"${disjoint}" must be true or false`);
  return `${segments + 1}${flag ? "D" : "T"}`;
}

// A move from its line's two ends and its dot. One that is no line gets no direction, and so is illegal.
export function moveOf(entry, index, variant) {
  if (!Array.isArray(entry) || entry.length !== 6 || !entry.every(Number.isInteger)) {
    throw new Error(`move ${index + 1} must have a line's two ends and a dot`);
  }
  let [x1, y1, x2, y2, x, y] = entry;
  if (x2 < x1 || (x2 === x1 && y2 < y1)) [x1, y1, x2, y2] = [x2, y2, x1, y1];
  const position = Math.max(Math.abs(x - x1), Math.abs(y - y1));
  const reaches = ([dx, dy], steps, u, v) => x1 + steps * dx === u && y1 + steps * dy === v;
  const fits = (step) => reaches(step, variant[0] - 1, x2, y2) && reaches(step, position, x, y);
  return [x, y, DIRECTIONS.find((name) => fits(STEPS[name])), position];
}

export function fromPyMorpion(document) {
  const record = fields(document, "the record", "LineLength", "Disjoint", "InitialDots", "Moves");
  const variant = variantIn(record, "LineLength", "Disjoint");
  const moves = listIn(record, "Moves").map((entry, index) => moveOf(entry, index, variant));
  return { variant, start: listIn(record, "InitialDots"), moves, metadata: {} };
}

// Each one's type, and the x and y of each of its points.
function elementsOf(entry) {
  return listIn(fields(entry, "an entry of the grid"), "Elements").map((element) => {
    const found = fields(element, "an element", "Type");
    const points = listIn(found, "Coordinates").map((point) => fields(point, "a point", "X", "Y"));
    return { type: String(found.type).toLowerCase(), numbers: points.flatMap(({ x, y }) => [x, y]) };
  });
}

export function fromWebGame(document) {
  const record = fields(document, "the record", "SegmentLength", "NoTouchingRule", "Grid");
  const variant = variantIn(record, "SegmentLength", "NoTouchingRule");
  const [first = [], ...rest] = listIn(record, "Grid").map(elementsOf);
  const moves = rest.map((elements, index) => {
    const [dot, line] = ["dot", "line"].map((kind) => elements.find(({ type }) => type === kind)?.numbers);
    return moveOf(elements.length === 2 && line?.length === 4 && line.concat(dot), index, variant);
  });
  return { variant, start: first.map(({ type, numbers }) => type === "dot" && numbers), moves, metadata: {} };
}
