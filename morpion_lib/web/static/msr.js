// MSR 0.1: the twin of records/msr.py.
import { asText, lettersOf, piped, withinLimit } from "./bytes.js";
import { fields, isNote, listIn } from "./documents.js";
import { known, toWrite } from "./metadata.js";
import { rulesName } from "./solitaire.js";
import { sameDots } from "./starts.js";

const MAX_NOTE_LINES = 20;

export function recordOf(document, starts) {
  const record = fields(document, "the record", "variant", "moves");
  if (!/^(0\.\d+|\d+)$/.test(String(record.version ?? 0).trim())) {
    throw new Error(`MSR version ${record.version} is not supported: this reads 0.x`);
  }
  const variant = rulesName(record.variant);
  const start = "initial_dots" in record ? listIn(record, "initial_dots") : starts["the cross"][variant[0]];
  const moves = listIn(record, "moves").map((entry, index) => {
    const { x, y, dir, pos } = fields(entry, `move ${index + 1}`, "x", "y", "dir", "pos");
    return [x, y, typeof dir === "string" && dir.trim().toUpperCase(), pos];
  });
  return { variant, start, moves, metadata: known(record) };
}

// The JSON in a compact record.
export async function unpack(text) {
  const [envelope] = text.match(/^\w+:/);
  if (envelope.toUpperCase() !== "MS1:") throw new Error(`the envelope ${envelope} is not supported, only MS1:`);
  const lines = text.slice(envelope.length).split("\n");
  const letters = lines.map((line) => line.replace(/\s/g, "").replace(/^>+/, "").replace(/[`=]{1,9}$/, ""));
  // A note's first lines may look like Base64 too, and only the packed data knows where it ends.
  const most = [...letters, "."].findIndex((line) => /[^\w+/-]/.test(line));
  for (let count = most; count > Math.max(0, most - MAX_NOTE_LINES); count--) {
    const bytes = await inflated(letters.slice(0, count).join(""));
    if (!bytes) continue;
    if (!isNote(["", ...lines.slice(count)].join("\n"))) throw new Error("more text follows the record");
    return asText(bytes);
  }
  throw new Error('the text after "MS1:" is cut short or damaged');
}

async function inflated(letters) {
  try {
    const binary = atob(letters.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (letter) => letter.charCodeAt(0));
    return await piped(bytes, new DecompressionStream("deflate-raw"));
  } catch (error) {
    if (error instanceof RangeError) throw error;
  }
}

export function json({ variant, start, moves, metadata }, starts) {
  const text = JSON.stringify({
    version: "0.1",
    variant,
    score: moves.length,
    ...toWrite(metadata),
    initial_dots: sameDots(start, starts["the cross"][variant[0]]) ? undefined : start,
    moves: moves.map(([x, y, dir, pos]) => ({ x, y, dir, pos })),
  });
  withinLimit(new Blob([text]).size);
  return text;
}

export async function compact(record, starts) {
  const packed = await piped(json(record, starts), new CompressionStream("deflate-raw"));
  return `MS1:${btoa(lettersOf(packed)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}
