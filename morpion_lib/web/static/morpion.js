// The Morpion page: the board, with the rules here, and the hints and the players in workers.
import { isEmbedded, lastShown, linkTo, linked, note } from "./address.js";
import { setBoard } from "./board.js";
import { insist } from "./download.js";
import { workerAt } from "./jobs.js";
import { describe, setMenus } from "./menus.js";
import { compact } from "./msr.js";
import { read, readFile, written } from "./records.js";
import { Session } from "./session.js";
import { Shelf } from "./shelf.js";
import { adoptMorpionSlots } from "./slots.js";
import { storageOf } from "./storage.js";

const HINTS = { "legal moves left": {}, "value: final score": { learned: true } };
const FINISHERS = {
  "value player": { learned: true, beta: 5, seconds: 0 },
  "value player, best in 3 s": { learned: true, beta: 5, seconds: 3 },
  "weighted player": { beta: 10, seconds: 0 },
  "random player": { beta: 0, seconds: 0 },
};
const UNKEPT = "This browser will not keep your games over a reload. Use Save or Link.";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((part) => [part.id, part]));
const { starts, records, values } = await insist(ui.board, "morpion.json");
const [adviser, player] = [workerAt("helper.js"), workerAt("helper.js")];
const shelf = new Shelf(storageOf("morpion"), (game) => describe(game, starts));
adoptMorpionSlots(shelf);
const menus = setMenus(ui, starts, records);
let session = shelf.take(new Session(menus.chosen()));
let linksSession; // The one that the address gave.
let hint = "";
let advice = {}; // The estimates, and the position and hint that they are for.
let finishing = null; // While a player is at work: its name, and its best game so far.
let news = { message: "", failed: false };

ui.board.replaceChildren();
const board = setBoard(ui.board, (action, value) => attempt(() => ACTIONS[action](value)));

const offered = (choices) =>
  Object.keys(choices).filter((name) => !choices[name].learned || values.includes(session.variant));
const position = () => ({ variant: session.variant, start: session.start, moves: session.game.history });
const progress = () => `Finishing: the ${finishing.name} is at move ${finishing.moves.length}…`;

function show() {
  if (!offered(HINTS).includes(hint)) hint = "";
  advise();
  const choices = { hints: offered(HINTS), hint, finishers: offered(FINISHERS) };
  const message = news.message || (finishing ? progress() : shelf.isLasting ? "" : UNKEPT);
  board.show({ ...session.view(starts, advice.estimates), ...choices, ...news, message, isFinishing: Boolean(finishing) });
  menus.follow(session);
}

// Asks for the hints, if those at hand are not for this position, and shows them once they come.
async function advise() {
  const subject = JSON.stringify([hint, position()]);
  if (subject === advice.subject) return;
  const own = (advice = { subject });
  if (!hint || !session.game.legal.length) return adviser.stop();
  const slow = setTimeout(() => own === advice && !finishing && board.say("Working out the hints…"), 500);
  try {
    own.estimates = await adviser.ask({ ...position(), ...HINTS[hint] });
  } catch (error) {
    [hint, news] = ["", failure(error)];
  }
  clearTimeout(slow);
  show();
}

const failure = (error) => ({ message: `That failed: ${error.message}.`, failed: true });

// Does what the reader asked, keeps the game, and shows it. `act` may return a message.
async function attempt(act, { isArrival = false } = {}) {
  ui.copy.hidden = true;
  try {
    news = { message: (await act()) ?? "", failed: false };
  } catch (error) {
    news = failure(error);
  }
  shelf.keep(session);
  ui.embedded.hidden = !(isEmbedded && linked());
  shelf.list(ui.games, session);
  show();
  // Only the reader leaves a link. If the page did, Back would return to it for ever.
  const isAtLink = linked() && (isArrival || isEmbedded || (session === linksSession && !session.id));
  if (!isAtLink) note(session);
}

function finish(name) {
  const own = (finishing = { name, moves: session.game.history });
  const report = ({ moves }) => {
    own.moves = moves ?? own.moves;
    if (moves) board.say(progress());
  };
  player.ask({ ...position(), ...FINISHERS[name] }, report).then(
    (moves) => attempt(() => adopt(moves, "Added")),
    (error) => attempt(() => interrupting(() => Promise.reject(error))),
  );
}

// Plays what the finisher has found.
function adopt(moves, verb) {
  const [{ name }, added] = [finishing, moves.slice(session.game.score)];
  finishing = null;
  player.stop();
  session.play(added);
  return `${verb} ${added.length} moves: ${name}.${session.game.isAtEdge ? " The board's edge was reached." : ""}`;
}

// Whatever changes the position stops the finisher, and says so.
async function interrupting(change) {
  const stopped = finishing ? `Stopped the ${finishing.name}, which added nothing. ` : "";
  finishing = null;
  player.stop();
  return `${stopped}${(await change()) ?? ""}`.trim();
}

async function save(name) {
  const href = URL.createObjectURL(await written(name, session.record(session.game.history), starts));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  return `Saved ${session.game.score} moves, as ${name}.`;
}

const ACTIONS = {
  play: (move) => interrupting(() => session.play([move])),
  step: (moves) => interrupting(() => session.goTo(session.game.score + moves)),
  go: (turn) => interrupting(() => session.goTo(turn)),
  line: (index) => interrupting(() => session.switchTo(index)),
  hint: (name) => void (hint = name),
  finish,
  stop: () => adopt(finishing.moves, "Stopped, and added"),
  save: (name) => save(name.trim()),
};

// Puts another game on the board.
function begin(game, message = "") {
  const wasOwn = session.id && session.id !== game.id;
  session = shelf.take(new Session(game));
  return interrupting(() => `${message}${wasOwn && !game.id ? " Your last game is in Your games." : ""}`);
}

async function open(name, reading, turn) {
  const { moves, ...record } = await reading.catch((error) => {
    throw new Error(`${name}: ${error.message}`);
  });
  const by = record.metadata.author ? ` by ${record.metadata.author}` : "";
  return begin({ ...record, lines: [moves], given: moves.length, turn }, `Opened a game of ${moves.length} moves${by}.`);
}

async function followLink() {
  try {
    const message = await open("the link", read(linked().record, starts), linked().turn);
    return session.game.legal.length ? `${message} Click an orange ring to play on.` : message;
  } catch (error) {
    await resume();
    throw error;
  } finally {
    linksSession = session;
  }
}

// The game last shown here, or else the reader's latest.
function resume() {
  for (const game of [lastShown(), ...shelf.games()].filter(Boolean)) {
    try {
      return begin(game);
    } catch {
      // It is damaged.
    }
  }
}

// The controls are below the board, and their answer is above it.
const request = (act) => attempt(act).then(board.reveal);
const onPress = (button, act) => (button.onclick = (event) => void (event.detail > 1 || request(act)));
onPress(ui.new, () => begin(menus.chosen()));
onPress(ui.show, () => open("the record", read(records[ui.record.value], starts)));
onPress(ui.embedded, followLink);
ui.share.onclick = async () => {
  await attempt(async () => {
    ui.link.value = linkTo(await compact(session.record(session.line), starts), session.game.score);
    ui.copy.hidden = false;
    ui.link.select();
  });
  if (ui.copy.hidden) board.reveal();
  else ui.copy.scrollIntoView({ block: "nearest" });
};
ui.games.onchange = () => request(() => begin(shelf.games().find(({ id }) => id === ui.games.value) ?? session));
ui.open.onclick = () => ui.file.click();
ui.file.onchange = async () => {
  const [file] = ui.file.files;
  if (file) await request(() => open(file.name, readFile(file, starts)));
  ui.file.value = "";
};
onstorage = onpageshow = () => shelf.list(ui.games, session);
// A new anchor, such as #comments, has no game of its own, and changes nothing.
onpopstate = () => attempt(linked() ? followLink : lastShown() ? resume : () => {}, { isArrival: true });
ui.controls.hidden = false;
attempt(linked() ? followLink : resume, { isArrival: true });
