// What a record says besides its moves: the twin of records/metadata.py.
import { isObject } from "./documents.js";

const isText = (value) => typeof value === "string";
const isCount = (value) => Number.isSafeInteger(value) && value >= 0; // A larger seed has been rounded.
const isEmpty = (value) => !value || (typeof value === "object" && !Object.keys(value).length);

const TEXT = { fits: isText, words: "text" };
export const FIELDS = {
  description: TEXT,
  author: TEXT,
  source: TEXT,
  transcribed_by: TEXT,
  tags: { fits: Array.isArray, words: "a list" },
  solver: { fits: isObject, words: "an object" },
};
const SOLVER_FIELDS = new Map([
  ["tool", isText],
  ["method", isText],
  ["seed", isCount],
  ["nodes_explored", isCount],
  ["elapsed_secs", (value) => Number.isFinite(value) && value >= 0],
]);

// Those of the fields that are metadata and not empty, checked.
export function known(fields) {
  const names = Object.keys(FIELDS).filter((name) => !isEmpty(fields[name]));
  const wrong = names.find((name) => !FIELDS[name].fits(fields[name]));
  if (wrong) throw new Error(`"${wrong}" must be ${FIELDS[wrong].words}`);
  return Object.fromEntries(names.map((name) => [name, fields[name]]));
}

// Whatever does not fit MSR's schema is left out, since the reader has no way to mend it.
export function toWrite({ tags, solver, ...texts }) {
  const fitting = ([name, value]) => SOLVER_FIELDS.get(name)?.(value) ?? true;
  return known({
    ...texts,
    tags: Array.isArray(tags) && tags.filter(isText),
    solver: isObject(solver) && Object.fromEntries(Object.entries(solver).filter(fitting)),
  });
}

// The description of another game that begins with `kept` moves of a game of `score`.
export function credit({ author, source }, score, kept) {
  const whose = `${author ? ` by ${author}` : ""}${source ? ` (${source})` : ""}`;
  return `The first ${kept} moves are those of a game of ${score}${whose}.`;
}
