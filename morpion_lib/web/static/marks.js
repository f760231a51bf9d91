// The board's lines and dots, in SVG, where a cell is one unit.
const SVG = "http://www.w3.org/2000/svg";

export function addShape(parent, tag, attributes = {}) {
  const child = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  return parent.appendChild(child);
}

export function addLine(parent, dots, kind) {
  const [[x1, y1], [x2, y2]] = [dots[0], dots.at(-1)];
  return addShape(parent, "line", { x1, y1, x2, y2, class: kind });
}

export function addDot(parent, [x, y], r, kind) {
  const dot = addShape(parent, "g", { class: kind, transform: `translate(${x} ${y})` });
  addShape(dot, "circle", { r });
  return dot;
}

// Browsers draw very small fonts badly, so the text is large and then scaled down to `size`.
export function setLabel(dot, label, size) {
  const text = dot.querySelector("text") ?? addShape(dot, "text");
  text.textContent = label;
  text.style.setProperty("--size", size / 20);
}

// Colours a ring by its rank among the hints, from 0 to 1. With null, it is a plain ring.
export function shade(ring, rank) {
  ring.classList.toggle("hinted", rank !== null);
  ring.classList.toggle("dark", rank !== null && rank <= 0.35);
  ring.style.setProperty("--rank", `${100 * rank}%`);
}

export const short = (number, digits = 3) => `${Number(number.toPrecision(digits))}`;
