// The Morpion board, for Jupyter and for the web page. It draws a view, reports what the reader
// does, and knows no rules. widgets/board.py and session.js make the views.

const CONTROLS = `
  <div class="row">
    <strong data-id="score"></strong>
    <span class="gap"></span>
    <label><input type="checkbox" data-id="legal" checked> Legal moves</label>
    <label><input type="checkbox" data-id="zoom"> Zoom</label>
    <label>Hints <select data-id="hint" aria-label="Hints"></select></label>
  </div>
  <div data-id="message" class="message" role="status"></div>
  <div class="paper">
    <div class="window" data-id="window">
      <svg data-id="grid" class="grid" tabindex="0" role="group"
           aria-label="Grid. Tab goes through the legal moves, and the arrow keys through the game"></svg>
    </div>
    <div class="chooser" data-id="chooser" role="group" aria-label="Choose a line" hidden></div>
    <div class="scale" data-id="scale" hidden>
      <span data-id="worst"></span><i></i><span data-id="best"></span>
    </div>
  </div>
  <div class="row">
    <button data-id="undo">Undo</button>
    <input type="range" data-id="turn" min="0" aria-label="Move">
    <button data-id="redo">Redo</button>
    <select data-id="lines" aria-label="Line of play"></select>
  </div>
  <div class="row">
    <button data-id="finish">Finish for me</button>
    <select data-id="finisher" aria-label="Who finishes"></select>
    <span class="gap"></span>
    <input type="text" data-id="file" value="game.msr" size="10" aria-label="File name">
    <button data-id="save">Save</button>
  </div>`;

const DIRECTIONS = { H: "across", V: "down", DP: "rising", DN: "falling" };
const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -1e6, End: 1e6 };
const DOUBLE_CLICK_MS = 500;
const FINGER_PIXELS = 24; // A touch plays the nearest legal dot within this.

function add(parent, tag, attributes = {}, text = "") {
  const child = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

function addLine(parent, dots, kind) {
  const [[x1, y1], [x2, y2]] = [dots[0], dots.at(-1)];
  return add(parent, "line", { x1, y1, x2, y2, class: kind });
}

function addDot(parent, [x, y], r, kind, label = "") {
  const dot = add(parent, "g", { class: kind, transform: `translate(${x} ${y})` });
  add(dot, "circle", { r });
  // Browsers draw very small fonts badly, so the text is large and then scaled down.
  const scale = Math.min(0.42, 0.98 / label.length) / 20;
  if (label) add(dot, "text", { transform: `scale(${scale})` }, label);
  return dot;
}

function fill(select, labels, values = labels) {
  const options = labels.map((label, index) => new Option(label, values[index]));
  const listed = (list) => JSON.stringify([...list].map((option) => option.text));
  if (listed(options) !== listed(select.options)) select.replaceChildren(...options);
}

const short = (number) => `${Number(number.toPrecision(3))}`;

// `send(action, value)` gets each request. The answer is the next view given to `show`.
export function setBoard(parent, send) {
  const root = parent.appendChild(document.createElement("div"));
  root.className = "morpion-board";
  root.dataset.lmSuppressShortcuts = "true"; // Or JupyterLab takes the keys for itself.
  root.innerHTML = CONTROLS;
  const ui = {};
  for (const part of root.querySelectorAll("[data-id]")) ui[part.dataset.id] = part;
  let byDot, preview, shade;
  let sliding = false;
  let waiting = false; // For the answer to a move, a save or a finish.
  let lastPress = { time: -Infinity };

  function ask(action, value) {
    if (waiting) return;
    waiting = true;
    send(action, value);
  }

  // Not every browser counts a second tap in `detail`, nor a second click once the grid is redrawn.
  function isSecondClick({ detail, timeStamp: time, clientX: x, clientY: y, pointerType }) {
    const near = Math.hypot(x - lastPress.x, y - lastPress.y) < 8;
    const uncounted = pointerType === "touch" || lastPress.played;
    const again = uncounted && near && time - lastPress.time < DOUBLE_CLICK_MS;
    lastPress = { time, x, y };
    return detail > 1 || again;
  }

  const once = (act) => (event) => {
    if (!isSecondClick(event)) act(event);
  };

  function say(text, failed = false) {
    ui.message.textContent = text;
    ui.message.classList.toggle("failed", failed);
  }

  function highlight(options) {
    preview.replaceChildren();
    for (const option of options) addLine(preview, option.line, "preview");
  }

  function closeChooser() {
    if (ui.chooser.contains(document.activeElement)) ui.grid.focus({ preventScroll: true });
    ui.chooser.hidden = true;
    ui.chooser.replaceChildren();
    highlight([]);
  }

  function choose(options) {
    closeChooser();
    lastPress.played = options.length === 1;
    if (lastPress.played) return ask("play", options[0].move);
    for (const option of options) ui.chooser.append(chooserButton(option));
    ui.chooser.hidden = false;
    // Below or above every line on offer, so that it hides none of them.
    const paper = ui.chooser.parentElement.getBoundingClientRect();
    const onScreen = ([x, y]) => new DOMPoint(x, y).matrixTransform(ui.grid.getScreenCTM());
    const ys = options.flatMap((option) => option.line.map((dot) => onScreen(dot).y - paper.top));
    const { offsetWidth: width, offsetHeight: height } = ui.chooser;
    const [below, above] = [Math.max(...ys) + 18, Math.min(...ys) - 18 - height];
    const left = onScreen(options[0].move).x - paper.left - width / 2;
    const top = below + height <= paper.height || above < 0 ? below : above;
    ui.chooser.style.top = `${Math.max(0, Math.min(top, paper.height - height))}px`;
    ui.chooser.style.left = `${Math.max(0, Math.min(left, paper.width - width))}px`;
    ui.chooser.firstChild.focus({ preventScroll: true });
    say(`This dot has ${options.length} lines: choose one, or press Escape.`);
  }

  function chooserButton(option) {
    const { move, line, estimate } = option;
    const button = document.createElement("button");
    const [x, y] = [0, 1].map((axis) => (line[0][axis] + line.at(-1)[axis]) / 2);
    const icon = add(button, "svg", { viewBox: `${x - 2.7} ${y - 2.7} 5.4 5.4` });
    addLine(icon, line, "drawn");
    for (const dot of line) addDot(icon, dot, 0.25, "start");
    shade(addDot(icon, move, 0.6, "legal"), estimate);
    if (estimate !== null) button.append(short(estimate));
    button.title = `${DIRECTIONS[move[2]]}, from (${line[0]}) to (${line.at(-1)})`;
    button.ariaLabel = button.title;
    button.onpointerenter = button.onfocus = () => highlight([option]);
    button.onclick = once(() => choose([option]));
    return button;
  }

  function drawGrid(view) {
    const focused = ui.grid.contains(document.activeElement);
    const [left, top, right, bottom] = view.box.map((edge, index) => edge + (index < 2 ? -1 : 1));
    ui.grid.replaceChildren();
    ui.grid.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
    ui.grid.style.setProperty("--columns", right - left);
    ui.grid.style.setProperty("--rows", bottom - top);
    for (let x = left + 1; x < right; x++) addLine(ui.grid, [[x, top], [x, bottom]], "ruling");
    for (let y = top + 1; y < bottom; y++) addLine(ui.grid, [[left, y], [right, y]], "ruling");
    const last = (index) => (index === view.played.length - 1 ? " last" : "");
    view.played.forEach(({ line }, index) => addLine(ui.grid, line, `drawn${last(index)}`));
    preview = add(ui.grid, "g");
    for (const dot of view.start) addDot(ui.grid, dot, 0.14, "start");
    view.played.forEach(({ move }, index) =>
      addDot(ui.grid, move, 0.35, `played${last(index)}`, `${index + 1}`),
    );

    const estimates = view.legal.map((option) => option.estimate).filter((each) => each !== null);
    const [worst, best] = [Math.min(...estimates), Math.max(...estimates)];
    shade = (dot, estimate) => {
      if (estimate === null) return;
      const rank = best > worst ? (estimate - worst) / (best - worst) : 1;
      dot.classList.add("hinted", rank > 0.45 ? "light" : "dark");
      dot.style.setProperty("--rank", `${100 * rank}%`);
    };
    ui.scale.hidden = !estimates.length;
    if (estimates.length) [ui.worst.textContent, ui.best.textContent] = [short(worst), short(best)];

    byDot = new Map();
    for (const option of view.legal) {
      const place = `${option.move.slice(0, 2)}`;
      byDot.set(place, [...(byDot.get(place) ?? []), option]);
    }
    for (const [place, options] of byDot) {
      const estimate = estimates.length ? Math.max(...options.map((each) => each.estimate)) : null;
      const [radius, label] = estimate === null ? [0.24, ""] : [0.38, short(estimate)];
      const dot = addDot(ui.grid, options[0].move, radius, "legal", label);
      shade(dot, estimate);
      dot.setAttribute("tabindex", "0");
      dot.setAttribute("role", "button");
      dot.setAttribute("aria-label", `Play at (${place}) ${label}`.trim());
      dot.onpointerenter = dot.onfocus = () => ui.chooser.hidden && highlight(options);
      dot.onpointerleave = dot.onblur = () => ui.chooser.hidden && highlight([]);
      dot.onkeydown = (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        if (!event.repeat) choose(options);
      };
    }
    if (focused) ui.grid.focus({ preventScroll: true });
  }

  function show(view) {
    waiting = false;
    const [score, moves] = [view.played.length, view.legal.length];
    drawGrid(view);
    closeChooser();
    const left = moves ? `${moves} legal move${moves > 1 ? "s" : ""}` : "game over";
    ui.score.textContent = `${view.variant}, score ${score}: ${left}`;
    ui.turn.max = view.length;
    if (!sliding) ui.turn.value = score;
    fill(ui.hint, ["none", ...view.hints], ["", ...view.hints]);
    fill(ui.lines, view.lines, [...view.lines.keys()]);
    fill(ui.finisher, view.finishers);
    ui.hint.value = view.hint;
    ui.lines.value = view.line;
    ui.lines.hidden = view.lines.length < 2;
    const idle = { undo: !score, redo: score === view.length, finish: !moves };
    for (const [name, off] of Object.entries(idle)) {
      // A disabled button would hand the keys back to the notebook.
      if (off && document.activeElement === ui[name]) ui.grid.focus({ preventScroll: true });
      ui[name].disabled = off;
    }
    say(view.message, view.failed);
    setLive(true);
  }

  function setLive(live, why) {
    root.classList.toggle("idle", !live);
    for (const part of root.children) part.inert = !live && part !== ui.message;
    if (why) say(why);
  }

  ui.grid.onclick = once((event) => {
    const screen = ui.grid.getScreenCTM();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(screen.inverse());
    const away = ([{ move }]) => Math.hypot(move[0] - x, move[1] - y);
    const [nearest] = [...byDot.values()].sort((a, b) => away(a) - away(b));
    const helped = event.pointerType === "touch" && ui.legal.checked && ui.chooser.hidden;
    const within = helped && nearest && away(nearest) * screen.a < FINGER_PIXELS;
    const options = within ? nearest : byDot.get(`${[Math.round(x), Math.round(y)]}`);
    if (options) return choose(options);
    say(ui.chooser.hidden ? "No move can add a dot there." : "");
    closeChooser();
  });
  root.onkeydown = (event) => {
    event.stopPropagation(); // At any key, a notebook would take the focus, and the next keys too.
    if (event.target.matches("select, [type=text]")) return;
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    if (event.key === "Escape") {
      closeChooser();
      say("");
    } else if (event.key in STEPS) send("step", STEPS[event.key]);
    else if (!(event.key === "Enter" && event.repeat)) return;
    event.preventDefault();
  };
  ui.legal.onchange = () => root.classList.toggle("unaided", !ui.legal.checked);
  ui.zoom.onchange = () => {
    root.classList.toggle("zoomed", ui.zoom.checked);
    const { scrollWidth, scrollHeight, clientWidth, clientHeight } = ui.window;
    ui.window.scrollTo((scrollWidth - clientWidth) / 2, (scrollHeight - clientHeight) / 2);
  };
  ui.undo.onclick = () => send("step", -1);
  ui.redo.onclick = () => send("step", 1);
  ui.turn.oninput = () => send("go", ui.turn.valueAsNumber);
  ui.turn.onpointerdown = () => (sliding = true);
  ui.turn.onpointerup = ui.turn.onpointercancel = () => (sliding = false);
  ui.lines.onchange = () => send("line", Number(ui.lines.value));
  ui.save.onclick = once(() => ask("save", ui.file.value));
  ui.file.onkeydown = (event) => {
    if (event.key === "Enter" && !event.repeat) ask("save", ui.file.value);
  };
  ui.hint.onchange = () => send("hint", ui.hint.value);
  ui.finish.onclick = once(() => ask("finish", ui.finisher.value));
  return { show, say, setLive };
}
