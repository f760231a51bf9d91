// The comments of a game in plain text, which hold its variant and metadata: the twin of records/comments.py.
import { parse } from "./documents.js";
import { FIELDS, known, toWrite } from "./metadata.js";
import { rulesName } from "./solitaire.js";

const NOTE = /^\s*#\s*(\w+)\s*:(.*)/;

// A line without its comment, and without what a word processor or a forum adds.
export function contentOf(line) {
  const plain = line.normalize("NFKC").split("#")[0].replace(/[−\u2010-\u2014]/g, "-");
  return plain.replace(/\s+/g, " ").match(/[^ ,;`](.*[^ ,;`])?/)?.[0] ?? "";
}

// Our comments, `# name: value`. Any that does not fit its name is only a comment.
function notesIn(lines) {
  const notes = new Map();
  for (const [, given, rest] of lines.map((line) => line.match(NOTE)).filter(Boolean)) {
    const [name, text] = [given.toLowerCase(), rest.trim()];
    const value = name === "variant" ? text : [decoded(text), text].find((each) => FIELDS[name]?.fits?.(each));
    if (value !== undefined && !notes.has(name)) notes.set(name, value);
  }
  return Object.fromEntries(notes);
}

function decoded(text) {
  try {
    parse(text); // For its limits.
    return JSON.parse(text);
  } catch {
    return null;
  }
}

export function readHeading(lines) {
  const notes = notesIn(lines);
  const variant = rulesName((notes.variant ?? "5T").split(/[,;(]|\s-/)[0].replaceAll('"', ""));
  return { variant, metadata: known(notes) };
}

function noteOf([name, value]) {
  const isPlain = typeof value === "string" && !/^[ "]|[ "]$|[^\S ]|\p{C}/u.test(value);
  const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `# ${name}: ${isPlain ? value : JSON.stringify(value).replace(/[^ -~]/g, escaped)}`;
}

export const heading = ({ variant, metadata }) => Object.entries({ variant, ...toWrite(metadata) }).map(noteOf);
