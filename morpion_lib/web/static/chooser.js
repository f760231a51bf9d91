// The buttons that ask which line is meant, when a dot has several.
import { addDot, addLine, addShape, shade, short } from "./marks.js";

const WAYS = { H: "across", V: "down", DP: "rising", DN: "falling" };
const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

export function setChooser(panel, grid, onClick) {
  let ring;

  function addButton({ move, line }, index) {
    const button = panel.appendChild(document.createElement("button"));
    const [x, y] = [0, 1].map((axis) => (line[0][axis] + line.at(-1)[axis]) / 2);
    const icon = addShape(button, "svg", { viewBox: `${x - 2.7} ${y - 2.7} 5.4 5.4` });
    addLine(icon, line, "drawn");
    for (const dot of line) addDot(icon, dot, 0.25, "start");
    addDot(icon, move, 0.6, "legal");
    button.append(document.createElement("span"));
    button.title = `${WAYS[move[2]]}, from (${line[0]}) to (${line.at(-1)})`;
    button.ariaLabel = button.title;
    button.onpointerenter = button.onfocus = () => grid.highlight([ring.options[index]]);
    button.onclick = (event) => onClick(event, ring.options[index]);
  }

  function hint() {
    [...panel.children].forEach((button, index) => {
      const { estimate, rank } = ring.options[index];
      shade(button.querySelector(".legal"), rank);
      button.lastChild.textContent = rank === null ? "" : short(estimate);
    });
  }

  // Below or above every line on offer, so that it hides none of them.
  function place() {
    const paper = panel.parentElement.getBoundingClientRect();
    const ys = ring.options.flatMap((option) => option.line.map((dot) => grid.onScreen(dot).y - paper.top));
    const { offsetWidth: width, offsetHeight: height } = panel;
    const [below, above] = [Math.max(...ys) + 18, Math.min(...ys) - 18 - height];
    const left = grid.onScreen(ring.options[0].move).x - paper.left - width / 2;
    const top = below + height <= paper.height || above < 0 ? below : above;
    panel.style.top = `${Math.max(0, Math.min(top, paper.height - height))}px`;
    panel.style.left = `${Math.max(0, Math.min(left, paper.width - width))}px`;
  }

  function open(chosen) {
    ring = chosen;
    ring.options.forEach(addButton);
    hint();
    panel.hidden = false;
    place();
    panel.firstChild.focus({ preventScroll: true });
  }

  function close() {
    if (panel.hidden) return;
    if (panel.contains(document.activeElement)) ring.dot.focus({ preventScroll: true });
    panel.hidden = true;
    panel.replaceChildren();
    grid.highlight([]);
  }

  // Gives the focus to the line that a key means. False if it means none.
  function steer(key) {
    const buttons = [...panel.children];
    const next = { Home: 0, End: -1 }[key] ?? buttons.indexOf(document.activeElement) + ARROWS[key];
    if (Number.isNaN(next)) return false;
    buttons.at(next % buttons.length).focus({ preventScroll: true });
    return true;
  }

  return { open, close, hint, steer };
}
