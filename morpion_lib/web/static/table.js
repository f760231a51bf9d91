// The controls and the board of a connect game, for the web page and for Jupyter.
// `backend.look(game, moves)` gives the legal moves and any winning line; `think` gives a reply.
const MARKS = ["✕", "◯"];
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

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

export function setTable(parent, games, backend) {
  parent.replaceChildren();
  const table = add(parent, "div", { className: "connect" });
  const menus = add(table, "div", { className: "row" });
  const [choice, side, strength] = ["Game", "You play", "Strength"].map((text) => menu(menus, text));
  const status = add(table, "p", { role: "status" });
  const board = add(table, "div", { className: "board", role: "group", ariaLabel: "Board" });
  const buttons = add(table, "div", { className: "row" });
  const undo = add(buttons, "button", { textContent: "Undo" });
  const again = add(buttons, "button", { textContent: "New game" });
  const showLabel = add(buttons, "label", { className: "check" });
  const show = add(showLabel, "input", { type: "checkbox", checked: true });
  showLabel.append("Its move probabilities");
  const estimate = add(table, "p", { className: "estimate" });

  let game, cells, focused;
  let moves = [];
  let thoughts = []; // By the turn at which the agent moved.
  let view = { legal: [], winning: [] };
  let version = 0; // An answer to an earlier version comes too late.
  let ready = false;
  const yourTurn = () => moves.length % 2 === Number(side.value);

  function draw() {
    const thought = thoughts.findLast(Boolean);
    cells.forEach((button, cell) => {
      const turn = moves.indexOf(cell);
      const percent = show.checked ? Math.round(100 * (thought?.probabilities[cell] ?? 0)) : 0;
      button.className = turn < 0 ? "" : ["first", "second"][turn % 2];
      button.classList.toggle("last", turn >= 0 && turn === moves.length - 1);
      button.classList.toggle("winning", view.winning.includes(cell));
      button.textContent = turn < 0 ? "" : MARKS[turn % 2];
      if (percent) add(button, "small", { textContent: `${percent}%` });
      const holder = turn < 0 ? "empty" : turn % 2 === Number(side.value) ? "yours" : "the agent's";
      const place = `row ${Math.floor(cell / game.columns) + 1}, column ${(cell % game.columns) + 1}`;
      button.ariaLabel = `${place}: ${holder}${percent ? `, ${percent}%` : ""}`;
      button.tabIndex = cell === focused ? 0 : -1;
    });
    undo.ariaDisabled = moves.length <= Number(side.value);
    estimate.replaceChildren(thought?.note ?? "");
    if (thought?.value !== undefined) {
      const probability = (1 + thought.value) / 2;
      add(estimate, "meter", { value: probability, ariaHidden: true });
      const how = thought.proven ? "proven, against best play" : "a draw counts half";
      estimate.append(` Its win estimate: ${Math.round(100 * probability)}% (${how})`);
    }
  }

  function tell(text, busy) {
    status.textContent = text;
    board.ariaBusy = busy;
    draw();
  }

  async function go(next) {
    const own = ++version;
    [moves, thoughts, ready] = [next, thoughts.slice(0, next.length), false];
    view = { legal: [], winning: [] };
    tell("Thinking…", true);
    try {
      const seen = await backend.look(game, next);
      if (own !== version) return;
      view = seen;
      if (!view.legal.length) {
        const ending = !view.winning.length ? "A draw." : yourTurn() ? "The agent wins." : "You win.";
        return tell(`${ending} ${view.note ?? ""}`.trim(), false);
      }
      ready = yourTurn();
      if (ready) return tell(`Your move, as ${MARKS[moves.length % 2]}.`, false);
      const thought = await backend.think(game, next, Number(strength.value));
      if (own !== version) return;
      thoughts[next.length] = thought;
      go([...next, thought.move]);
    } catch (error) {
      if (own === version) tell(`The agent failed: ${error.message}`, false);
    }
  }

  function play(cell) {
    focused = cell;
    const fits = (move) => (game.gravity ? (move - cell) % game.columns === 0 : move === cell);
    const move = view.legal.find(fits);
    if (ready && move !== undefined) go([...moves, move]);
    else draw();
  }

  function setUp() {
    game = games[choice.value];
    fill(strength, game.strengths);
    strength.value = game.strength;
    board.replaceChildren();
    board.style.setProperty("--columns", game.columns);
    board.classList.toggle("gravity", game.gravity);
    cells = Array.from({ length: game.rows * game.columns }, (_, cell) =>
      add(board, "button", { onclick: () => play(cell) }),
    );
    focused = Math.floor(game.rows / 2) * game.columns + Math.floor(game.columns / 2);
    go([]);
  }

  board.onkeydown = (event) => {
    if (event.key === "Enter" || event.key === " ") play(focused);
    else if (event.key in KEYS) {
      const [dx, dy] = KEYS[event.key];
      const [x, y] = [(focused % game.columns) + dx, Math.floor(focused / game.columns) + dy];
      if (x >= 0 && x < game.columns && y >= 0 && y < game.rows) focused = y * game.columns + x;
      draw();
      cells[focused].focus();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  };
  undo.onclick = () => {
    const back = moves.length - (yourTurn() ? 2 : 1);
    if (back >= 0) go(moves.slice(0, back));
  };
  again.onclick = side.onchange = () => go([]);
  choice.onchange = setUp;
  show.onchange = draw;
  table.dataset.lmSuppressShortcuts = "true"; // Or JupyterLab takes the arrow keys.
  fill(choice, games.map((each, index) => [each.name, index]));
  fill(side, [[`first, ${MARKS[0]}`, 0], [`second, ${MARKS[1]}`, 1]]);
  setUp();
}
