// The controls and the board of a connect game, for the web page and for Jupyter.
// `backend.look(game, moves, isPlayed)` gives the legal moves and any winning line. `isPlayed` is
// false for a position that is only shown again.
// `backend.think(game, moves, strength, report)` gives a reply, and may report that it is loading.
// A match is a game as it is kept: its `rules`, the reader's `side`, the agent's `strength`, one line in
// `lines`, the `turn` shown, and the agent's `thoughts`, by the turn at which it moved.
import { Shelf, counted } from "./shelf.js";

const MARKS = ["✕", "◯"];
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const DOUBLE_TAP_MS = 400;
const AS_GOOD = 0.8; // A move with this share of the favourite's visits is as good.

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function menu(parent, text) {
  const select = add(add(parent, "label", { textContent: text }), "select");
  select.setAttribute("aria-label", text);
  return select;
}

function fill(select, options) {
  select.replaceChildren(...options.map(([text, value]) => new Option(text, value)));
}

// It has the rules, so that a kept game is never laid on another board of the same name.
const nameOf = ({ name, index = "", rows, columns, in_a_row, gravity }) =>
  [name, index, rows, columns, in_a_row, gravity].join(" ");

export function shelfOf(games, storage) {
  return new Shelf(storage, ({ rules, side, lines: [line], thoughts }) => {
    const game = games.find((each) => nameOf(each) === rules);
    if (!game || !MARKS[side] || !Array.isArray(thoughts)) return;
    // With equal merits, the shelf holds on to the last of each kind.
    return { label: `${counted(line.length)}, ${game.name} as ${MARKS[side]}`, kind: `${rules} ${side}`, merit: 0 };
  });
}

const anyOf = (items) => items[Math.floor(Math.random() * items.length)];

// For each cell, where a random symmetry of the board takes it.
function randomSymmetry({ rows, columns, gravity }) {
  const [mirror, flip, turn] = [true, !gravity, !gravity && rows === columns].map(
    (allowed) => allowed && anyOf([false, true]),
  );
  return Array.from({ length: rows * columns }, (_, cell) => {
    const x = mirror ? columns - 1 - (cell % columns) : cell % columns;
    const y = flip ? rows - 1 - Math.floor(cell / columns) : Math.floor(cell / columns);
    return turn ? x * columns + y : y * columns + x;
  });
}

// A search always answers alike, so one win could be replayed for ever. Here it sees the board
// turned at random, and any move as good as its favourite may be played.
export async function variedReply(think, game, moves) {
  const turned = randomSymmetry(game);
  const thought = await think(moves.map((cell) => turned[cell]));
  const probabilities = turned.map((cell) => thought.probabilities[cell]);
  // Once a result is proven, only the moves that get it have any share.
  const least = thought.proven && thought.value >= 0 ? 0 : AS_GOOD * Math.max(...probabilities);
  const move = anyOf([...turned.keys()].filter((cell) => probabilities[cell] > least));
  return { ...thought, move, probabilities };
}

function inWords({ value, proven }) {
  if (!proven) {
    const percent = Math.round(50 * (1 + value));
    return `The agent puts its own chance at ${percent}%, counting a draw as half.`;
  }
  const result = ["that you can win", "a draw, with best play", "that it wins"][Math.round(value) + 1];
  return `The agent has proven ${result}.`;
}

// `note(match)` is told what is on the board, and `lastShown()` gives that back after a reload.
export function setTable(parent, games, backend, { shelf, lastShown, note }) {
  parent.replaceChildren();
  const table = add(parent, "div", { className: "connect" });
  const menus = add(table, "div", { className: "row" });
  const [choice, side, strength] = ["Game", "You play", "Strength"].map((text) => menu(menus, text));
  const kept = Object.assign(menu(menus, "Your games"), { className: "kept" });
  const messages = add(table, "div", { className: "row messages" });
  const status = add(messages, "p", { role: "status" });
  const progress = add(messages, "progress", { hidden: true, ariaLabel: "Download" });
  const retry = add(messages, "button", { textContent: "Try again", hidden: true });
  const board = add(table, "div", { className: "board", role: "group", ariaLabel: "Board" });
  const buttons = add(table, "div", { className: "row" });
  const undo = add(buttons, "button", { textContent: "Undo" });
  const redo = add(buttons, "button", { textContent: "Redo" });
  const again = add(buttons, "button", { textContent: "New game" });
  const unkept = add(buttons, "p", { textContent: "This browser will not keep your games over a reload." });
  const showLabel = add(buttons, "label", { className: "check" });
  const show = add(showLabel, "input", { type: "checkbox", checked: true });
  showLabel.append("Show the agent's preferences for its last move");
  const estimate = add(table, "p", { className: "estimate" });

  let game, match, cells, focused;
  let moves = []; // Those of the match that are on the board.
  const matches = new Map(); // This tab's match for each game and side, so that a stray key in a menu loses none.
  let view = { legal: [], winning: [] };
  let version = 0; // An answer to an earlier version comes too late.
  let ready = false;
  let told = "";
  let lastTap = { time: -Infinity };
  const yourTurn = () => moves.length % 2 === match.side;
  const hasMoved = () => moves.length > match.side;
  const list = () => shelf.list(kept, match);
  const placeOf = (cell) =>
    `row ${Math.floor(cell / game.columns) + 1}, column ${(cell % game.columns) + 1}`;

  function draw() {
    const thought = match.thoughts[moves.length - 1]; // Only while its move is the last one.
    cells.forEach((button, cell) => {
      const turn = moves.indexOf(cell);
      const percent = show.checked ? Math.round(100 * (thought?.probabilities[cell] ?? 0)) : 0;
      button.className = turn < 0 ? "" : ["first", "second"][turn % 2];
      button.classList.toggle("last", turn >= 0 && turn === moves.length - 1);
      button.classList.toggle("winning", view.winning.includes(cell));
      button.textContent = turn < 0 ? "" : MARKS[turn % 2];
      if (percent) add(button, "small", { textContent: `${percent}%` });
      const holder = turn < 0 ? "empty" : turn % 2 === match.side ? "yours" : "the agent's";
      button.ariaLabel = `${placeOf(cell)}: ${holder}${percent ? `, ${percent}%` : ""}`;
      button.tabIndex = cell === focused ? 0 : -1;
    });
    undo.ariaDisabled = !hasMoved();
    redo.ariaDisabled = moves.length === match.lines[0].length;
    estimate.replaceChildren(thought?.note ?? "");
    if (thought?.value !== undefined && view.legal.length) {
      add(estimate, "meter", { value: (1 + thought.value) / 2, ariaHidden: true });
      estimate.append(` ${inWords(thought)}`);
    }
  }

  function tell(text, { busy = false, failed = false, share = null } = {}) {
    told = text;
    if (status.textContent !== text) status.textContent = text;
    board.ariaBusy = busy;
    retry.hidden = !failed;
    progress.hidden = share === null;
    progress.value = share ?? 0;
    draw();
  }

  function reply(own) {
    const report = (share) => {
      if (own === version) tell(share === null ? "Thinking…" : "Loading the agent…", { busy: true, share });
    };
    const think = (seen) => backend.think(game, seen, Number(strength.value), report);
    return game.varies ? variedReply(think, game, moves) : think(moves);
  }

  function keep() {
    if (match.lines[0].length > match.side) shelf.keep(match); // The agent's opening is not the reader's game.
    matches.set(`${match.rules} ${match.side}`, match);
    note(match);
    list();
    unkept.hidden = shelf.isLasting;
  }

  function extend(move, thought = null) {
    if (yourTurn() && !hasMoved()) match.id = undefined; // Undone to its start, a game stays in the list.
    match.lines = [[...moves, move]];
    match.thoughts = [...moves.map((_, turn) => match.thoughts[turn]), thought];
    go(moves.length + 1, true);
  }

  async function go(turn, isPlayed = false) {
    const own = ++version;
    [moves, ready] = [match.lines[0].slice(0, turn), false];
    match.turn = moves.length;
    if (!yourTurn() && turn < match.lines[0].length) return go(turn + 1); // The agent has answered this before.
    keep();
    view = { legal: [], winning: [] };
    tell("Thinking…", { busy: true });
    try {
      const seen = await backend.look(game, moves, isPlayed);
      if (own !== version) return;
      view = seen;
      const played = yourTurn() && moves.length ? `The agent played ${placeOf(moves.at(-1))}. ` : "";
      if (!view.legal.length) {
        const ending = !view.winning.length ? "A draw." : yourTurn() ? "The agent wins." : "You win.";
        return tell(`${played}${ending} ${view.note ?? ""}`.trim());
      }
      ready = yourTurn();
      if (ready) return tell(`${played}Your move, as ${MARKS[moves.length % 2]}.`);
      const thought = await reply(own);
      if (own !== version) return;
      extend(thought.move, { ...thought, probabilities: thought.probabilities.map((each) => Number(each.toFixed(2))) });
    } catch (error) {
      if (own === version) tell(`The agent cannot play: ${error.message}.`, { failed: true });
    }
  }

  function play(cell, event) {
    const place = game.gravity ? cell % game.columns : cell;
    const again = place === lastTap.place && event.timeStamp - lastTap.time < DOUBLE_TAP_MS;
    if (event.detail > 1 || (event.detail && again)) return; // A key's click has no `detail`.
    [focused, lastTap] = [cell, { place, time: event.timeStamp }];
    const move = view.legal.find((each) => (game.gravity ? each % game.columns : each) === place);
    if (ready && move !== undefined) extend(move);
    else draw();
  }

  const chosen = () => ({ rules: nameOf(games[choice.value]), side: Number(side.value), strength: match?.strength });
  const fresh = () => shelf.take({ version: 2, ...chosen(), lines: [[]], turn: 0, thoughts: [] });

  // The last match of the game and side in the menus.
  function resume() {
    const { rules, side, strength } = chosen();
    const last = shelf.games().find((each) => each.rules === rules && each.side === side);
    begin(Object.assign(matches.get(`${rules} ${side}`) ?? (last ? shelf.take(last) : fresh()), { strength }));
  }

  function begin(next) {
    match = next;
    choice.value = games.map(nameOf).indexOf(match.rules);
    side.value = match.side;
    game = games[choice.value];
    fill(strength, game.strengths);
    strength.value = game.strengths.find(([name]) => name === match.strength)?.[1] ?? game.strength;
    board.replaceChildren();
    board.style.setProperty("--columns", game.columns);
    board.style.setProperty("--rows", game.rows);
    board.classList.toggle("gravity", game.gravity);
    cells = Array.from({ length: game.rows * game.columns }, (_, cell) =>
      add(board, "button", { onclick: (event) => play(cell, event), onfocus: () => (focused = cell) }),
    );
    focused = Math.floor(game.rows / 2) * game.columns + Math.floor(game.columns / 2);
    go(match.turn);
  }

  board.onkeydown = (event) => {
    if (event.key === "Enter" && event.repeat) event.preventDefault();
    if (!(event.key in KEYS) || event.altKey || event.metaKey || event.ctrlKey) return;
    const [dx, dy] = KEYS[event.key];
    const [x, y] = [(focused % game.columns) + dx, Math.floor(focused / game.columns) + dy];
    if (x >= 0 && x < game.columns && y >= 0 && y < game.rows) cells[y * game.columns + x].focus();
    draw();
    event.preventDefault();
  };
  undo.onclick = () => void (hasMoved() && go(moves.length - (yourTurn() ? 2 : 1)));
  redo.onclick = () => void (moves.length < match.lines[0].length && go(moves.length + 1));
  again.onclick = () => begin(fresh());
  retry.onclick = () => go(moves.length);
  strength.onchange = () => {
    match.strength = strength.selectedOptions[0].text;
    if (!yourTurn() && view.legal.length) go(moves.length);
    else keep();
  };
  side.onchange = choice.onchange = resume;
  kept.onchange = () => {
    const wanted = shelf.games().find(({ id }) => id === kept.value);
    begin(wanted ? shelf.take({ ...wanted, turn: Infinity }) : match);
  };
  show.onchange = draw;
  // Without these two, JupyterLab takes the focus and the keys.
  table.dataset.lmSuppressShortcuts = "true";
  table.onkeydown = (event) => event.stopPropagation();
  fill(choice, games.map((each, index) => [each.name, index]));
  fill(side, [[`first, ${MARKS[0]}`, 0], [`second, ${MARKS[1]}`, 1]]);
  const last = [lastShown(), ...shelf.games()].find((each) => shelf.canShow(each));
  begin(last ? shelf.take(last) : fresh());

  function setLive(live, why) {
    table.classList.toggle("idle", !live);
    status.textContent = live ? told : why;
  }
  return { setLive, list };
}
