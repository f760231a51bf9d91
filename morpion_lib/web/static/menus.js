// The Morpion page's own menus and its rules, which follow the game shown.
import { ownPart } from "./session.js";
import { counted } from "./shelf.js";
import { VARIANTS } from "./solitaire.js";
import { labelOf, startName } from "./starts.js";

const OTHER_START = "this game's start";

function rulesOf([length]) {
  return `Add a dot that completes a line of ${length === "5" ? "five" : "four"}: across, down or diagonal.
    Each move scores one point. Lines may cross. Two in the same direction may share an end in ${length}T (touching),
    but no dot in ${length}D (disjoint).`;
}

// For the shelf. A game that goes on from a record or a link does not compete with those played from the start.
export function describe(game, starts) {
  const [{ borrowed, added }, start] = [ownPart(game), startName(game, starts)];
  const name = `${labelOf(game, starts)}${start === "the pipe" ? " pipe" : ""}`;
  const label = `${name}, ${counted(added)}${borrowed ? ` after ${borrowed} borrowed` : ""}`;
  return { label, kind: `${name} ${start} ${borrowed > 0}`, merit: added };
}

export function setMenus(ui, starts, records) {
  let followed;
  ui.variant.append(...VARIANTS.map((name) => new Option(name)));
  ui.record.append(...Object.keys(records).map((name) => new Option(name)));
  ui.start.append(...Object.keys(starts).map((name) => new Option(name)));
  const other = new Option(OTHER_START);

  // Only when the game is another, so that a move does not undo a choice made for the next one.
  function follow(session) {
    if (session === followed) return;
    followed = session;
    const name = startName(session, starts);
    if (name) other.remove();
    else ui.start.append(other);
    ui.rules.textContent = rulesOf(session.variant);
    ui.variant.value = session.variant;
    ui.start.value = name ?? OTHER_START;
    const label = `our ${labelOf(session, starts)} record`;
    ui.record.value = Object.keys(records).find((each) => each.startsWith(label)) ?? ui.record.value;
  }

  // The new game that the menus ask for.
  function chosen() {
    const variant = ui.variant.value;
    return { variant, start: starts[ui.start.value]?.[variant[0]] ?? followed.start };
  }

  return { follow, chosen };
}
