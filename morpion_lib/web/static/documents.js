// JSON, held to the same limits as in records/documents.py.
const MAX_DEPTH = 32;
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}[\]]|-?\d[\d.e+-]*/gi;

export const isObject = (value) => value?.constructor === Object;

// Whether what follows a record can be passed over.
export const isNote = (rest) => /^[` \t]*(\n|$)/.test(rest) && !/\bMS\d+:|"\w+"\s*:/i.test(rest);

// The object or list that `text` begins with, and the text after it.
export function parse(text) {
  const open = []; // The names met so far, in each open bracket.
  let [json, end, field] = ["", 0, ""];
  for (const { 0: token, 1: string, 2: colon, index } of text.matchAll(TOKEN)) {
    if ("{[".includes(token) && open.push(new Set()) > MAX_DEPTH) {
      throw new Error(`the JSON is nested deeper than ${MAX_DEPTH} levels`);
    }
    if ("}]".includes(token)) open.pop();
    if (colon) {
      const name = string.toLowerCase();
      if (open.at(-1)?.has(name)) throw new Error(`${string} is given twice`);
      open.at(-1)?.add(name);
      if (open.length === 1) field = name;
    }
    // JavaScript would take version 2.0 for 2, and the coordinate 4.0 for a whole number.
    const isDecimal = /^-?\d+[.e]/i.test(token) && field !== '"solver"';
    json += text.slice(end, index) + (isDecimal ? `"${token}"` : token);
    end = index + token.length;
    if (!open.length) break;
  }
  try {
    return [JSON.parse(json), text.slice(end)];
  } catch {
    throw new Error("the JSON is cut short or damaged");
  }
}

// An object's fields that are not null, by their names in lower case.
export function fields(entry, what, ...required) {
  if (!isObject(entry)) throw new Error(`${what} must be a JSON object`);
  const given = Object.entries(entry).filter(([, value]) => value !== null);
  const found = Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), value]));
  const missing = required.find((name) => !(name.toLowerCase() in found));
  if (missing) throw new Error(`${what} has no "${missing}"`);
  return found;
}

export function listIn(record, name) {
  if (!Array.isArray(record[name.toLowerCase()])) throw new Error(`"${name}" must be a list`);
  return record[name.toLowerCase()];
}
