// The board's grid: a position, and a ring at each dot that can be played.
import { addDot, addLine, addShape, setLabel, shade, short } from "./marks.js";

const RING = 0.24;
const HINTED_RING = 0.46;
const LABEL = 0.5; // The size of a hint of up to three characters, in cells.
const FINGER_PIXELS = 24; // A touch plays the nearest ring within this.

// A ring is { dot, options }, and an option is a move with its line, its estimate and its rank.
export function setGrid(svg, onEnter, onPoint) {
  const frame = svg.parentElement;
  let rings = new Map();
  let preview, last;

  const onScreen = ([x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());

  function drawPaper(box) {
    const [left, top, right, bottom] = box.map((edge, index) => edge + (index < 2 ? -1 : 1));
    svg.replaceChildren();
    svg.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
    svg.style.setProperty("--columns", right - left);
    svg.style.setProperty("--rows", bottom - top);
    for (let x = left + 1; x < right; x++) addLine(svg, [[x, top], [x, bottom]], "ruling");
    for (let y = top + 1; y < bottom; y++) addLine(svg, [[left, y], [right, y]], "ruling");
  }

  function addRing(move) {
    const ring = { dot: addDot(svg, move, RING, "legal"), options: [] };
    ring.dot.setAttribute("tabindex", "0");
    ring.dot.setAttribute("role", "button");
    ring.dot.onpointerenter = ring.dot.onfocus = () => onPoint(ring.options);
    ring.dot.onpointerleave = ring.dot.onblur = () => onPoint([]);
    ring.dot.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      if (!event.repeat) onEnter(ring);
    };
    return ring;
  }

  function draw({ box, start, played, legal }) {
    const focused = svg.contains(document.activeElement);
    const ifLast = (index) => (index === played.length - 1 ? " last" : "");
    drawPaper(box);
    played.forEach(({ line }, index) => addLine(svg, line, `drawn${ifLast(index)}`));
    if (!played.length && legal.length) addLine(svg, legal[0].line, "example");
    preview = addShape(svg, "g");
    for (const dot of start) addDot(svg, dot, 0.14, "start");
    played.forEach(({ move }, index) => {
      const number = `${index + 1}`;
      setLabel(addDot(svg, move, 0.35, `played${ifLast(index)}`), number, Math.min(0.42, 0.98 / number.length));
    });
    const places = new Map(legal.map(({ move }) => [`${move.slice(0, 2)}`, move]));
    rings = new Map([...places].map(([place, move]) => [place, addRing(move)]));
    last = played.at(-1)?.move ?? [0, 1].map((axis) => (box[axis] + box[axis + 2]) / 2);
    if (focused) svg.focus({ preventScroll: true });
  }

  // The rings are changed in place, so that late hints disturb no focus and no click.
  function hint(options) {
    for (const ring of rings.values()) ring.options = [];
    for (const option of options) rings.get(`${option.move.slice(0, 2)}`).options.push(option);
    for (const [place, ring] of rings) {
      const { estimate, rank } = ring.options.reduce((best, each) => (each.rank > best.rank ? each : best));
      const label = rank === null ? "" : Math.abs(estimate) < 10 ? short(estimate, 2) : `${Math.round(estimate)}`;
      shade(ring.dot, rank);
      setLabel(ring.dot, label, LABEL * Math.min(1, 3 / label.length));
      ring.dot.firstChild.setAttribute("r", label ? HINTED_RING : RING);
      ring.dot.setAttribute("aria-label", `Play at (${place}) ${label}`.trim());
    }
  }

  function highlight(options) {
    preview.replaceChildren();
    for (const option of options) addLine(preview, option.line, "preview");
  }

  // The ring that a click means, if any.
  function ringAt({ clientX, clientY }, byFinger) {
    const screen = svg.getScreenCTM();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(screen.inverse());
    const away = ({ options: [{ move }] }) => Math.hypot(move[0] - x, move[1] - y);
    const [nearest] = [...rings.values()].sort((a, b) => away(a) - away(b));
    if (nearest && byFinger && away(nearest) * screen.a < FINGER_PIXELS) return nearest;
    return rings.get(`${[Math.round(x), Math.round(y)]}`);
  }

  // Scrolls some places to the middle. Unless `always`, only when they are near the frame's edge or beyond.
  function centre(places, always = true) {
    if (!frame.clientWidth || !places.length) return;
    const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
    const { x, y } = onScreen([0, 1].map((axis) => middle(places.map((place) => place[axis]))));
    const box = frame.getBoundingClientRect();
    const [dx, dy] = [x - box.left - box.width / 2, y - box.top - box.height / 2];
    if (always || Math.abs(dx) > 0.4 * box.width || Math.abs(dy) > 0.4 * box.height) frame.scrollBy(dx, dy);
  }

  return { draw, hint, highlight, ringAt, centre, follow: (always) => centre([last], always), onScreen };
}
