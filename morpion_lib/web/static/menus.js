// The Morpion page's own menus and its rules, which follow the game shown.
import { longestOf } from "./shelf.js";
import { VARIANTS } from "./solitaire.js";
import { labelOf, startName } from "./starts.js";

const OTHER_START = "this game's start";
const WHEN = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

function rulesOf(variant) {
  const dots = variant[0] === "5" ? "five" : "four";
  const limit = variant[1] === "T" ? "may touch, but not overlap" : "may not even touch";
  return `Add a dot that makes a line of ${dots}, for as long as you can. Lines in one direction ${limit}.`;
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

  function list(games, shown) {
    const option = (game) => {
      const from = startName(game, starts) === "the pipe" ? " pipe" : "";
      const moves = `${longestOf(game)} move${longestOf(game) > 1 ? "s" : ""}`;
      return new Option(`${labelOf(game, starts)}${from}, ${moves}, ${WHEN.format(game.time || 0)}`, game.id);
    };
    const title = Object.assign(new Option(games.length ? `${games.length} kept` : "none yet", ""), { disabled: true });
    ui.games.replaceChildren(title, ...games.map(option));
    ui.games.value = games.some(({ id }) => id === shown) ? shown : "";
    ui.games.disabled = !games.length;
  }

  // The new game that the menus ask for.
  function chosen() {
    const variant = ui.variant.value;
    return { variant, start: starts[ui.start.value]?.[variant[0]] ?? followed.start };
  }

  return { follow, list, chosen };
}
