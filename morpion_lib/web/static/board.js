// The Morpion board, for Jupyter and for the web page. It draws a view, reports what the reader
// does, and knows no rules. widgets/board.py and session.js make the views.
import { setChooser } from "./chooser.js";
import { drawEnding, endingInWords } from "./ending.js";
import { setGrid } from "./grid.js";
import { short } from "./marks.js";

const CONTROLS = `
  <div class="row heading">
    <strong data-id="score"></strong>
    <label><input type="checkbox" data-id="legal" checked> Legal moves</label>
    <label><input type="checkbox" data-id="zoom"> Zoom</label>
    <select data-id="hint" aria-label="Hints"></select>
  </div>
  <div data-id="message" class="message" role="status"></div>
  <div class="paper">
    <div class="window">
      <svg data-id="grid" class="grid" tabindex="0" role="group"
           aria-label="Grid. Tab goes through the legal moves, and the arrow keys through the game"></svg>
    </div>
    <div class="chooser" data-id="chooser" role="group" aria-label="Choose a line" hidden></div>
    <div class="scale" data-id="scale" hidden>
      <span data-id="worst"></span><i></i><span data-id="best"></span>
    </div>
    <div class="ending" data-id="ending" role="alert" hidden>
      <table data-id="scores"></table>
      <button data-id="dismiss" aria-label="Close">×</button>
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
    <button data-id="replace" hidden>Replace it</button>
    <span class="row">
      <input type="text" data-id="file" value="game.msr" size="10" aria-label="File name">
      <button data-id="save">Save</button>
    </span>
  </div>`;

const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -1e6, End: 1e6 };
const DOUBLE_CLICK_MS = 500;

function fill(select, labels, values = labels) {
  const options = labels.map((label, index) => new Option(label, values[index]));
  const listed = (list) => JSON.stringify([...list].map((option) => option.text));
  if (listed(options) !== listed(select.options)) select.replaceChildren(...options);
}

// What to say when there is no news.
function remarkOn(view) {
  if (view.isAtEdge) return "The board's edge is reached: the moves beyond it cannot be played.";
  if (!view.legal.length) return endingInWords(view);
  if (view.played.length) return "";
  return `Click an orange ring. Its dot completes a line, such as the dashed one.`;
}

function standingOf({ variant, played, legal: { length: moves }, isAtEdge }) {
  const left = moves ? `${moves} legal move${moves > 1 ? "s" : ""}` : isAtEdge ? "edge reached" : "game over";
  return `${variant}, score ${played.length}: ${left}`;
}

// `send(action, value)` gets each request. The answer is the next view given to `show`.
export function setBoard(parent, send) {
  const root = parent.appendChild(document.createElement("div"));
  root.className = "morpion-board";
  root.dataset.lmSuppressShortcuts = "true"; // Or JupyterLab takes the keys for itself.
  root.innerHTML = CONTROLS;
  const ui = {};
  for (const part of root.querySelectorAll("[data-id]")) ui[part.dataset.id] = part;
  const grid = setGrid(ui.grid, choose, (options) => ui.chooser.hidden && grid.highlight(options));
  const chooser = setChooser(ui.chooser, grid, once((_event, option) => play(option)));
  let view, drawn;
  let sliding = false;
  let waiting = ""; // The move, save or finish that has no answer yet.
  let lastPress = { time: -Infinity };

  function ask(action, value) {
    if (waiting) return say("Still working on your last request. Try that again in a moment.");
    waiting = action;
    if (action !== "play") reveal();
    send(action, value);
  }

  // Not every browser counts a second tap in `detail`, nor a second click once the grid is redrawn.
  function isSecondClick({ detail, timeStamp: time, clientX: x, clientY: y, pointerType }) {
    const near = Math.hypot(x - lastPress.x, y - lastPress.y) < 8;
    const uncounted = detail && (pointerType === "touch" || lastPress.played);
    const again = uncounted && near && time - lastPress.time < DOUBLE_CLICK_MS;
    lastPress = { time, x, y };
    return detail > 1 || again;
  }

  function once(act) {
    return (event, ...rest) => void (isSecondClick(event) || act(event, ...rest));
  }

  function say(text, failed = false) {
    const words = text || remarkOn(view);
    if (ui.message.textContent !== words) ui.message.textContent = words;
    ui.message.classList.toggle("failed", failed);
  }

  // On a small screen, the messages may be out of sight of a button.
  function reveal() {
    root.firstElementChild.scrollIntoView({ block: "nearest" });
    ui.message.scrollIntoView({ block: "nearest" });
  }

  // A control that is hidden or disabled would hand the keys back to the notebook.
  function turnOff(part, how, off = true) {
    if (off && part.contains(document.activeElement)) ui.grid.focus({ preventScroll: true });
    part[how] = off;
  }

  function play({ move }) {
    chooser.close();
    lastPress.played = true;
    ask("play", move);
  }

  function choose(ring) {
    if (ring.options.length === 1) return play(ring.options[0]);
    chooser.close();
    chooser.open(ring);
    say(`This dot has ${ring.options.length} lines: choose one, or press Escape.`);
  }

  function showHints() {
    const estimates = view.legal.map((option) => option.estimate).filter((each) => each !== null);
    const [worst, best] = [Math.min(...estimates), Math.max(...estimates)];
    const rankOf = (estimate) => (estimate === null ? null : best > worst ? (estimate - worst) / (best - worst) : 1);
    const wasAdvised = root.classList.contains("advised");
    root.classList.toggle("advised", Boolean(view.hint));
    grid.hint(view.legal.map((option) => ({ ...option, rank: rankOf(option.estimate) })));
    if (view.hint && !wasAdvised && !ui.zoom.checked) grid.centre(view.legal.map(({ move }) => move));
    chooser.hint();
    ui.scale.hidden = !estimates.length;
    if (estimates.length) [ui.worst.textContent, ui.best.textContent] = [short(worst), short(best)];
  }

  function showControls() {
    const score = view.played.length;
    ui.score.textContent = standingOf(view);
    ui.turn.max = view.length;
    if (!sliding) ui.turn.value = score;
    fill(ui.hint, ["no hints", ...view.hints], ["", ...view.hints]);
    fill(ui.lines, view.lines, [...view.lines.keys()]);
    fill(ui.finisher, view.finishers);
    ui.hint.value = view.hint;
    ui.lines.value = view.line;
    ui.lines.hidden = view.lines.length < 2;
    ui.finish.textContent = view.isFinishing ? "Stop" : "Finish for me";
    turnOff(ui.replace, "hidden", !view.mayReplace);
    turnOff(ui.undo, "disabled", !score);
    turnOff(ui.redo, "disabled", score === view.length);
    turnOff(ui.finish, "disabled", !view.legal.length);
  }

  function show(next) {
    const wasPlaying = ["play", "finish"].includes(waiting) || view?.isFinishing;
    const position = JSON.stringify([next.variant, next.box, next.start, next.played, next.legal.map(({ move }) => move)]);
    const isNew = position !== drawn;
    [view, drawn, waiting] = [next, position, ""];
    if (isNew) {
      chooser.close();
      grid.draw(view);
      turnOff(ui.ending, "hidden", !wasPlaying || view.legal.length > 0 || Boolean(view.isAtEdge));
      if (!ui.ending.hidden) drawEnding(ui.scores, view);
    }
    showHints();
    showControls();
    if (isNew) grid.follow(false);
    if (ui.chooser.hidden || view.failed) say(view.message, view.failed);
    setLive(true);
  }

  function setLive(live, why) {
    root.classList.toggle("idle", !live);
    for (const part of root.children) part.inert = !live && part !== ui.message;
    if (why) say(why);
  }

  ui.grid.onclick = once((event) => {
    const ring = grid.ringAt(event, event.pointerType === "touch" && ui.legal.checked && ui.chooser.hidden);
    if (ring) return choose(ring);
    say(ui.chooser.hidden && view.legal.length ? "No move can add a dot there." : "");
    chooser.close();
    turnOff(ui.ending, "hidden");
  });
  root.onkeydown = (event) => {
    event.stopPropagation(); // At any key, a notebook would take the focus, and the next keys too.
    if (event.target.matches("select, [type=text]")) return;
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    if (event.key === "Escape") {
      chooser.close();
      turnOff(ui.ending, "hidden");
      say("");
    } else if (!ui.chooser.hidden && chooser.steer(event.key)) return event.preventDefault();
    else if (event.key in STEPS) send("step", STEPS[event.key]);
    else if (!(event.key === "Enter" && event.repeat)) return;
    event.preventDefault();
  };
  ui.legal.onchange = () => root.classList.toggle("unaided", !ui.legal.checked);
  ui.zoom.onchange = () => {
    root.classList.toggle("zoomed", ui.zoom.checked);
    chooser.close();
    grid.follow(true);
  };
  ui.dismiss.onclick = () => turnOff(ui.ending, "hidden");
  ui.undo.onclick = () => send("step", -1);
  ui.redo.onclick = () => send("step", 1);
  ui.turn.oninput = () => send("go", ui.turn.valueAsNumber);
  ui.turn.onpointerdown = () => (sliding = true);
  ui.turn.onpointerup = ui.turn.onpointercancel = () => (sliding = false);
  ui.lines.onchange = () => send("line", Number(ui.lines.value));
  ui.save.onclick = once(() => ask("save", ui.file.value));
  ui.replace.onclick = once(() => ask("replace"));
  ui.file.oninput = () => (ui.replace.hidden = true);
  ui.file.onkeydown = (event) => {
    if (event.key === "Enter" && !event.repeat) ask("save", ui.file.value);
  };
  ui.hint.onchange = () => send("hint", ui.hint.value);
  ui.finish.onclick = once(() => (view.isFinishing ? send("stop") : ask("finish", ui.finisher.value)));
  return { show, say, reveal, setLive };
}
