// The controls and the board of a connect game, for the web page and for Jupyter.
// `backend.look(game, moves)` gives the legal moves and any winning line.
// `backend.think(game, moves, strength, report)` gives a reply, and may report that it is loading.
// `storage.read(name)` and `storage.write(name, value)` keep the games and the menus.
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

export function setTable(parent, games, backend, storage) {
  parent.replaceChildren();
  const table = add(parent, "div", { className: "connect" });
  const menus = add(table, "div", { className: "row" });
  const [choice, side, strength] = ["Game", "You play", "Strength"].map((text) => menu(menus, text));
  const messages = add(table, "div", { className: "row messages" });
  const status = add(messages, "p", { role: "status" });
  const progress = add(messages, "progress", { hidden: true, ariaLabel: "Download" });
  const retry = add(messages, "button", { textContent: "Try again", hidden: true });
  const board = add(table, "div", { className: "board", role: "group", ariaLabel: "Board" });
  const buttons = add(table, "div", { className: "row" });
  const undo = add(buttons, "button", { textContent: "Undo" });
  const again = add(buttons, "button", { textContent: "New game" });
  const showLabel = add(buttons, "label", { className: "check" });
  const show = add(showLabel, "input", { type: "checkbox", checked: true });
  showLabel.append("Show the agent's preferences for its last move");
  const estimate = add(table, "p", { className: "estimate" });

  let game, cells, focused;
  let moves = [];
  let thoughts = []; // By the turn at which the agent moved.
  let replaced = null; // The moves and thoughts that New game cleared, for Undo.
  let wanted; // The name of the strength that the reader last chose.
  let view = { legal: [], winning: [] };
  let version = 0; // An answer to an earlier version comes too late.
  let ready = false;
  let told = "";
  let lastTap = { time: -Infinity };
  const yourTurn = () => moves.length % 2 === Number(side.value);
  const hasMoved = () => moves.length > Number(side.value);
  // There is a game for each choice in the menus, so that a stray key loses none.
  const slot = () => `${nameOf(game)}, side ${side.value}`;
  const placeOf = (cell) =>
    `row ${Math.floor(cell / game.columns) + 1}, column ${(cell % game.columns) + 1}`;

  function draw() {
    const thought = thoughts[moves.length - 1]; // Only while its move is the last one.
    cells.forEach((button, cell) => {
      const turn = moves.indexOf(cell);
      const percent = show.checked ? Math.round(100 * (thought?.probabilities[cell] ?? 0)) : 0;
      button.className = turn < 0 ? "" : ["first", "second"][turn % 2];
      button.classList.toggle("last", turn >= 0 && turn === moves.length - 1);
      button.classList.toggle("winning", view.winning.includes(cell));
      button.textContent = turn < 0 ? "" : MARKS[turn % 2];
      if (percent) add(button, "small", { textContent: `${percent}%` });
      const holder = turn < 0 ? "empty" : turn % 2 === Number(side.value) ? "yours" : "the agent's";
      button.ariaLabel = `${placeOf(cell)}: ${holder}${percent ? `, ${percent}%` : ""}`;
      button.tabIndex = cell === focused ? 0 : -1;
    });
    undo.ariaDisabled = !hasMoved() && !replaced;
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

  async function go(next) {
    const own = ++version;
    [moves, thoughts, ready] = [next, thoughts.slice(0, next.length), false];
    storage.write(slot(), { moves, thoughts, replaced });
    view = { legal: [], winning: [] };
    tell("Thinking…", { busy: true });
    try {
      const seen = await backend.look(game, next);
      if (own !== version) return;
      view = seen;
      const played = yourTurn() && moves.length ? `The agent played ${placeOf(moves.at(-1))}. ` : "";
      if (!view.legal.length) {
        const ending = !view.winning.length ? "A draw." : yourTurn() ? "The agent wins." : "You win.";
        return tell(`${played}${ending} ${view.note ?? ""}`.trim());
      }
      ready = yourTurn();
      const way = replaced && !hasMoved() ? " Undo brings back the last game." : "";
      if (ready) return tell(`${way ? "" : played}Your move, as ${MARKS[moves.length % 2]}.${way}`);
      const thought = await reply(own);
      if (own !== version) return;
      thoughts[next.length] = thought;
      go([...next, thought.move]);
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
    if (ready && move !== undefined) go([...moves, move]);
    else draw();
  }

  function resume() {
    const kept = storage.read(slot());
    ({ moves, thoughts, replaced } = Array.isArray(kept?.moves) ? kept : { moves: [], thoughts: [] });
    go(moves);
  }

  function keepMenus() {
    storage.write("menus", { game: nameOf(game), side: side.value, strength: wanted });
  }

  function restoreMenus() {
    const kept = storage.read("menus");
    choice.value = Math.max(0, games.map(nameOf).indexOf(kept?.game));
    side.value = kept?.side === "1" ? 1 : 0;
    wanted = kept?.strength;
  }

  function setUp() {
    game = games[choice.value];
    fill(strength, game.strengths);
    strength.value = game.strengths.find(([name]) => name === wanted)?.[1] ?? game.strength;
    board.replaceChildren();
    board.style.setProperty("--columns", game.columns);
    board.style.setProperty("--rows", game.rows);
    board.classList.toggle("gravity", game.gravity);
    cells = Array.from({ length: game.rows * game.columns }, (_, cell) =>
      add(board, "button", { onclick: (event) => play(cell, event), onfocus: () => (focused = cell) }),
    );
    focused = Math.floor(game.rows / 2) * game.columns + Math.floor(game.columns / 2);
    resume();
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
  undo.onclick = () => {
    if (hasMoved()) return go(moves.slice(0, yourTurn() ? -2 : -1));
    if (!replaced) return;
    [{ moves, thoughts }, replaced] = [replaced, null];
    go(moves);
  };
  again.onclick = () => {
    if (hasMoved()) replaced = { moves, thoughts };
    go([]);
  };
  retry.onclick = () => go(moves);
  strength.onchange = () => {
    wanted = strength.selectedOptions[0].text;
    if (!yourTurn() && view.legal.length) go(moves);
  };
  side.onchange = resume;
  choice.onchange = setUp;
  menus.onchange = keepMenus; // After the menu's own handler.
  show.onchange = draw;
  // Without these two, JupyterLab takes the focus and the keys.
  table.dataset.lmSuppressShortcuts = "true";
  table.onkeydown = (event) => event.stopPropagation();
  fill(choice, games.map((each, index) => [each.name, index]));
  fill(side, [[`first, ${MARKS[0]}`, 0], [`second, ${MARKS[1]}`, 1]]);
  restoreMenus();
  setUp();

  function setLive(live, why) {
    table.classList.toggle("idle", !live);
    status.textContent = live ? told : why;
  }
  return { setLive };
}
