// Game files on the page: the formats of docs/formats.md. A record is { variant, start, moves, metadata }.
import { DIRECTIONS, STEPS } from "./solitaire.js";

const MAX_BYTES = 2_000_000;
export const MAX_FILE_BYTES = 50_000_000;
const TEXT_FIELDS = ["description", "author", "source", "transcribed_by"];
const SIGNS = "-|/\\"; // Pentasol's, in the order of DIRECTIONS.

async function piped(bytes, transform) {
  const [reader, chunks] = [new Blob([bytes]).stream().pipeThrough(transform).getReader(), []];
  for (let size = 0, chunk; (chunk = (await reader.read()).value); chunks.push(chunk)) {
    if ((size += chunk.length) > MAX_BYTES) throw new RangeError("the record is larger than 2 MB");
  }
  return new Blob(chunks);
}

async function unpacked(letters) {
  try {
    const binary = atob(letters.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (letter) => letter.charCodeAt(0));
    return await (await piped(bytes, new DecompressionStream("deflate-raw"))).text();
  } catch (error) {
    throw error instanceof RangeError ? error : new Error('the text after "MS1:" is cut short or damaged');
  }
}

function variantName(text) {
  return [...String(text).trim().toUpperCase().replace(/^(5.)#$/, "$1")].sort().join("");
}

// A move from its line's two ends and its dot.
function moveBetween([x1, y1, x2, y2, x, y], segments) {
  if (x2 < x1 || (x2 === x1 && y2 < y1)) [x1, y1, x2, y2] = [x2, y2, x1, y1];
  const fits = ([dx, dy]) => x1 + segments * dx === x2 && y1 + segments * dy === y2;
  const direction = DIRECTIONS.find((name) => fits(STEPS[name]));
  const position = Math.max(Math.abs(x - x1), Math.abs(y - y1));
  const [dx, dy] = STEPS[direction] ?? [];
  return [x, y, x1 + position * dx === x && y1 + position * dy === y ? direction : "", position];
}

function fromJson(text, crosses) {
  let found;
  try {
    const lower = (_, value) =>
      value?.constructor === Object
        ? Object.fromEntries(Object.entries(value).map(([name, each]) => [name.toLowerCase(), each]))
        : value;
    found = JSON.parse(text.slice(text.search(/^[\s`]*\{/m), text.lastIndexOf("}") + 1).replace(/^[\s`]*/, ""), lower);
  } catch {
    throw new Error("the JSON is cut short or damaged");
  }
  const named = (segments, disjoint) => `${segments + 1}${disjoint ? "D" : "T"}`;
  if (found.grid) {
    const points = (entry, type) =>
      entry.elements.filter((each) => each.type === type).flatMap((each) => each.coordinates.map(({ x, y }) => [x, y]));
    const [first, ...rest] = found.grid;
    const move = (entry) => moveBetween([...points(entry, "line"), ...points(entry, "dot")].flat(), found.segmentlength);
    return { variant: named(found.segmentlength, found.notouchingrule), start: points(first, "dot"), moves: rest.map(move) };
  }
  if (!Array.isArray(found.moves)) throw new Error('the record has no list of "moves"');
  if (found.initialdots) {
    const moves = found.moves.map((entry) => moveBetween(entry, found.linelength));
    return { variant: named(found.linelength, found.disjoint), start: found.initialdots, moves };
  }
  const variant = variantName(found.variant ?? "none");
  const texts = TEXT_FIELDS.filter((name) => typeof found[name] === "string");
  const kept = [...texts, ...["tags", "solver"].filter((name) => found[name])];
  return {
    variant,
    start: found.initial_dots ?? crosses[variant[0]],
    moves: found.moves.map(({ x, y, dir, pos }) => [x, y, String(dir).toUpperCase(), pos]),
    metadata: Object.fromEntries(kept.map((name) => [name, found[name]])),
  };
}

function fromPentasol(text, crosses) {
  const variant = variantName(text.match(/^[ \t]*#\s*variant\s*:([^\n,;(]*)/im)?.[1] ?? "5T");
  const moves = [];
  let corner, sign;
  text.split(/\r\n?|\n/).forEach((line, index) => {
    const content = line.split("#")[0].replace(/[\s`]/g, "").replace(/[−–]/g, "-");
    const [, x, y, mark, steps] = content.match(/^\((-?\d+)[,;](-?\d+)\)(?:([-|/\\])([+-]?\d))?$/) ?? [];
    if (!content || (!corner && !x)) return; // A title.
    // MSR's own program writes no reference point, and the opposite sign.
    if (!corner) [corner, sign] = mark ? [[1, 1], -1] : [[x - 3, y - 3], 1];
    else if (!mark) throw new Error(`line ${index + 1} is not a move`);
    if (mark) moves.push([x - corner[0], y - corner[1], DIRECTIONS[SIGNS.indexOf(mark)], 2 - sign * steps]);
  });
  if (!corner) throw new Error("it is not a game, or a picture that carries one");
  const notes = TEXT_FIELDS.map((name) => [name, text.match(new RegExp(`^# ${name}: (.+)`, "m"))?.[1]]);
  return { variant, start: crosses[5], moves, metadata: Object.fromEntries(notes.filter(([, note]) => note)) };
}

// `crosses` has the cross for lines of 4 and of 5. A picture holds its compact record as plain text.
export async function read(text, crosses) {
  const [, compact] = text.match(/(?:^|[\n>`\0#])[ \t]*MS1:([\w=\s-]+)/i) ?? [];
  if (!compact && text.length > MAX_BYTES) throw new Error("it is not a game of at most 2 MB");
  try {
    if (compact) return fromJson(await unpackedStart(compact), crosses);
    return (/^[\s`]*\{/m.test(text) ? fromJson : fromPentasol)(text, crosses);
  } catch (error) {
    throw error instanceof TypeError ? new Error("a field of the record is missing or malformed") : error;
  }
}

// A note may follow the record on later lines, and in a PNG a checksum follows it at once.
async function unpackedStart(text) {
  const lines = text.trim().split(/\s*\n\s*/).map((line) => line.replace(/[\s=]/g, ""));
  const fewerLines = [0, 1, 2, 3, 4].map((count) => lines.slice(0, lines.length - count).join(""));
  const fewerLetters = [1, 2, 3, 4].map((count) => fewerLines[0].slice(0, -count));
  let failure;
  for (const letters of [...fewerLines, lines[0], ...fewerLetters].filter(Boolean)) {
    try {
      return await unpacked(letters);
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure ?? new Error('nothing follows "MS1:"');
}

const isCross = ({ variant, start }, crosses) => `${start.map(String).sort()}` === `${crosses[variant[0]].map(String).sort()}`;

function json(record, crosses) {
  const { variant, start, moves, metadata } = record;
  return JSON.stringify({
    version: "0.1",
    variant,
    score: moves.length,
    ...metadata,
    initial_dots: isCross(record, crosses) ? undefined : start,
    moves: moves.map(([x, y, dir, pos]) => ({ x, y, dir, pos })),
  });
}

export async function compact(record, crosses) {
  const packed = await piped(json(record, crosses), new CompressionStream("deflate-raw"));
  const binary = Array.from(new Uint8Array(await packed.arrayBuffer()), (byte) => String.fromCharCode(byte));
  return `MS1:${btoa(binary.join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

function pentasol(record, crosses) {
  if (record.variant[0] !== "5" || !isCross(record, crosses)) {
    throw new Error("Pentasol has only lines of five, from the cross");
  }
  const notes = TEXT_FIELDS.filter((name) => record.metadata[name]);
  const line = ([x, y, direction, position]) =>
    `(${x + 25},${y + 25}) ${SIGNS[DIRECTIONS.indexOf(direction)]} ${2 - position}`;
  return [
    `# variant: ${record.variant}`,
    ...notes.map((name) => `# ${name}: ${record.metadata[name].replace(/\s+/g, " ")}`),
    "(28,28)",
    ...record.moves.map(line),
  ].join("\n");
}

export async function written(name, record, crosses) {
  const writers = { msr: compact, json, psol: pentasol, txt: pentasol };
  const kind = name.toLowerCase().match(/\.(msr|json|psol|txt)$/)?.[1];
  if (!kind) throw new Error("the name of a game file must end in .msr, .json, .psol or .txt");
  return `${await writers[kind](record, crosses)}\n`;
}
