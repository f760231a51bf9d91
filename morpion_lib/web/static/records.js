// Game files on the page: the twin of records/__init__.py. A record is { variant, start, moves, metadata }.
import { asText, withinLimit } from "./bytes.js";
import { fields, isNote, parse } from "./documents.js";
import { fromPyMorpion, fromWebGame } from "./gillioz.js";
import * as msr from "./msr.js";
import * as pentasol from "./pentasol.js";
import { recordIn } from "./pictures.js";
import { fromPlainList } from "./plain_list.js";
import { Game } from "./solitaire.js";
import { inUsualFrame } from "./starts.js";

const MAX_PICTURE_BYTES = 50_000_000;
const WRITERS = { msr: msr.compact, json: msr.json, psol: pentasol.written, txt: pentasol.written };
// Below any title. A title may begin with a bracket too, but not with a list of objects or lists.
const RECORD = /^(?:[^\S\n]|[>`])*(?=\{|(MS\d+:)|\[\s*[[\]{])/im;

function replayed(record) {
  const game = new Game(record.variant, record.start, record.moves);
  return { ...record, start: game.start, moves: game.history };
}

// Every move is checked.
export async function read(text, starts) {
  const found = text.match(RECORD);
  if (!found) return replayed(fromPlainList(text) ?? pentasol.read(text, starts));
  const body = text.slice(found.index + found[0].length);
  const [document, rest] = parse(found[1] ? await msr.unpack(body) : body);
  if (found[1] ? rest.trim() : !isNote(rest)) throw new Error("more text follows the record");
  const record = fields(document, "the record");
  const has = (...names) => !found[1] && !("variant" in record) && names.some((name) => name in record);
  if (has("linelength", "disjoint", "initialdots")) return inUsualFrame(replayed(fromPyMorpion(document)), starts);
  if (has("segmentlength", "notouchingrule", "grid")) return inUsualFrame(replayed(fromWebGame(document)), starts);
  return replayed(msr.recordOf(document, starts));
}

export async function readFile(file, starts) {
  if (file.size > MAX_PICTURE_BYTES) throw new Error("the file is larger than 50 MB");
  const whole = new Uint8Array(await file.arrayBuffer());
  const bytes = (await recordIn(whole)) ?? whole;
  withinLimit(bytes.length);
  return read(asText(bytes).replace(/\r\n?/g, "\n"), starts);
}

// The file that `name` asks for.
export async function written(name, record, starts) {
  const kind = name.toLowerCase().match(/\.(msr|json|psol|txt)$/)?.[1];
  if (!kind) throw new Error("the name of a game file must end in .msr, .json, .psol or .txt");
  const file = new Blob([await WRITERS[kind](record, starts), "\n"], { type: "application/octet-stream" });
  withinLimit(file.size);
  return file;
}
