// The Morpion page: the board, with the rules here and the hints and the players in a worker.
import { setBoard } from "./board.js";
import { insist } from "./download.js";
import { workerAt } from "./jobs.js";
import { MAX_FILE_BYTES, compact, read, written } from "./records.js";
import { Session } from "./session.js";
import { VARIANTS } from "./solitaire.js";

const HINTS = { "legal moves left": {}, "value: final score": { learned: true } };
const FINISHERS = {
  "value player": { learned: true, beta: 5, seconds: 0 },
  "value player, best in 3 s": { learned: true, beta: 5, seconds: 3 },
  "weighted player": { beta: 10, seconds: 0 },
  "random player": { beta: 0, seconds: 0 },
};

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((part) => [part.id, part]));
const { starts, records, values } = await insist(ui.board, "morpion.json");
const crosses = starts["the cross"];
const ask = workerAt("helper.js");
let session, replaced; // The game on the board, and the one before it.
let hint = "";
let version = 0; // An answer to an earlier version comes too late.

ui.board.replaceChildren();
const board = setBoard(ui.board, (action, value) => attempt(() => ACTIONS[action](value)));

const offered = (choices) =>
  Object.keys(choices).filter((name) => !choices[name].learned || values.includes(session.variant));
const position = () => ({ variant: session.variant, start: session.start, moves: session.game.history });

// A game that came by a link is kept for this tab alone, so the link still points where it did.
function storage() {
  return [location.hash ? sessionStorage : localStorage, `morpion ${location.pathname}${location.hash}`];
}

function show(message = "", failed = false, estimates = []) {
  if (!offered(HINTS).includes(hint)) hint = "";
  const menus = { hints: offered(HINTS), hint, finishers: offered(FINISHERS) };
  board.show({ ...session.view(estimates), ...menus, message, failed });
  try {
    const [store, key] = storage();
    store.setItem(key, JSON.stringify(session));
  } catch {
    // Some browsers give a page in an iframe no storage. The game goes on without it.
  }
}

// Does what the reader asked, and then shows the position, with its hints once they come.
async function attempt(act) {
  const own = ++version;
  ui.link.hidden = true;
  try {
    const message = await act();
    if (own !== version) return;
    show(message);
    if (!hint || !session.game.legal.length) return;
    const slow = setTimeout(() => own === version && board.say("Working out the hints…"), 500);
    const estimates = await ask({ ...position(), ...HINTS[hint] }).finally(() => clearTimeout(slow));
    if (own === version) show(message, false, estimates);
  } catch (error) {
    if (own !== version) return;
    if (/did not load/.test(error.message)) hint = "";
    show(`That failed: ${error.message}.`, true);
  }
}

async function finish(name) {
  const [own, before] = [version, session.game.score];
  board.say("Working…");
  const moves = await ask({ ...position(), ...FINISHERS[name] });
  if (own !== version) return;
  session.play(moves.slice(before));
  return `Added ${moves.length - before} moves: ${name}.`;
}

async function save(name) {
  const text = await written(name.trim(), session.record(session.game.history), crosses);
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name.trim() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  return `Saved ${session.game.score} moves, as ${name.trim()}.`;
}

const ACTIONS = {
  play: (move) => session.play([move]),
  step: (moves) => session.goTo(session.game.score + moves),
  go: (turn) => session.goTo(turn),
  line: (index) => session.switchTo(index),
  hint: (name) => void (hint = name),
  finish,
  save,
};

function begin(next) {
  [session, replaced] = [next, session];
  ui.back.hidden = !replaced?.line.length;
}

async function open(name, text, turn) {
  try {
    begin(Session.of(await read(text, crosses), turn));
  } catch (error) {
    throw new Error(`${name}: ${error.message}`);
  }
  const { author } = session.metadata;
  return `Opened a game of ${session.line.length} moves${author ? ` by ${author}` : ""}.`;
}

function followLink() {
  const [, record, turn] = location.hash.match(/^#([^&]*)(?:&move=(\d+))?/) ?? [];
  if (record) return open("the link", record.replace(/%3A/i, ":"), Number(turn ?? Infinity));
}

function restore() {
  const isNewVisit = window === top && performance.getEntriesByType("navigation")[0]?.type === "navigate";
  try {
    const [store, key] = storage();
    if (!(location.hash && isNewVisit)) return void (session = new Session(JSON.parse(store.getItem(key))));
  } catch {
    // Nothing is stored.
  }
  return followLink();
}

ui.variant.append(...VARIANTS.map((name) => new Option(name)));
ui.start.append(...Object.keys(starts).map((name) => new Option(name)));
ui.record.append(...Object.keys(records).map((name) => new Option(name)));
const chosen = () => new Session({ variant: ui.variant.value, start: starts[ui.start.value][ui.variant.value[0]] });
ui.new.onclick = (event) => event.detail > 1 || attempt(() => begin(chosen()));
ui.show.onclick = (event) => event.detail > 1 || attempt(() => open("the record", records[ui.record.value]));
ui.back.onclick = () => attempt(() => begin(replaced));
ui.open.onclick = () => ui.file.click();
ui.file.onchange = () =>
  attempt(async () => {
    const [file] = ui.file.files;
    const text = file.size <= MAX_FILE_BYTES && (await file.text());
    ui.file.value = "";
    if (text === false) throw new Error(`${file.name}: the file is larger than 50 MB`);
    return open(file.name, text);
  });
ui.share.onclick = () =>
  attempt(async () => {
    const record = await compact(session.record(session.line), crosses);
    ui.link.value = `${location.href.split("#")[0]}#${record}&move=${session.game.score}`;
    ui.link.hidden = false;
    ui.link.select();
    return "Copy the link above. It opens this game at this move.";
  });
onhashchange = () => attempt(followLink);
ui.controls.hidden = false;
session = chosen();
attempt(restore);
