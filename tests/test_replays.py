"""Today's library repeats the beginning of each stored search. `make seal` runs this first.

A replay yields each case, what it gives now, and what is stored. Seconds are never compared.
"""

import ast
import builtins
import linecache
from operator import itemgetter

import pytest
from notebook_files import ROOT, SERIES, read

from morpion_lib.experiments import Run
from morpion_lib.experiments.destination import Destination
from morpion_lib.experiments.tables import load_note, load_table
from morpion_lib.search import hunt
from morpion_lib.testbed import judge, load_test

RESULTS = ROOT / "data/results"
NOT_REPEATED = "computed by earlier code, which today's code does not repeat"
PLAYOUTS = 30_000

NOT_REPLAYED = {
    "its notebook computes it on every run, and never reads it": "01_random 01_random_test "
    "03_confusion 04_by_stage 05_sweep 06_scores",
    "it needs networks that take minutes to train, and are not kept": "02_feeds 10_recipes",
    "its games depend on how the processor rounds": "11_sweep 11_scores",
    "it needs outside data": "08_published 12_connect_4",
    "even one row takes too long": "12_rollouts 15_teachers",
}


class CommittedRun(Run):
    """It reads the committed results, and computes and writes nothing."""

    folder = ROOT

    def __init__(self, notebook):
        self._destination = Destination(notebook, {})

    def _long(self, result):
        return result.load(ROOT / result.file)

    def keep_if_better(self, game):
        return False


class Notebook(dict):
    """A notebook's names. The first use of one runs the top-level statements that define it."""

    def __init__(self, name):
        cells = [cell.source for cell in read(ROOT, name).cells if cell.cell_type == "code"]
        text, self.file = "\n".join(cells), f"<{name}>"
        linecache.cache[self.file] = len(text), None, text.splitlines(True), self.file
        self.statements = ast.parse(text).body
        self.update(__name__=name, run=CommittedRun(name))

    def __missing__(self, name):
        if not (own := [each for each in self.statements if name in defined_by(each)]):
            return self.setdefault(name, vars(builtins)[name])
        self.statements = [each for each in self.statements if each not in own]
        exec(compile(ast.Module(own, []), self.file, "exec"), self)
        return self[name]


def defined_by(node):
    match node:
        case ast.Name(id=name) | ast.FunctionDef(name=name) | ast.alias(name=name, asname=None):
            return [name]
        case ast.alias(asname=name):
            return [name]
        case ast.Attribute(value=part) | ast.Subscript(value=part) | ast.AugAssign(target=part):
            return defined_by(part)
        case ast.Assign(parts) | ast.Tuple(parts) | ast.Import(parts) | ast.ImportFrom(_, parts):
            return [name for part in parts for name in defined_by(part)]
    return []


def stored(name):
    return load_table(RESULTS / f"{name}.csv")


def entry(given):
    """The arguments of `hunt` for an entry of `race`."""
    return given if isinstance(given, dict) else {"method": given}


def histories(arguments=lambda _, row: entry(row.method), playouts=PLAYOUTS, by=(), seeds=1):
    """Each method's improvements on its first seeds. `arguments` gives those of a row's hunt."""

    def replay(names, table):
        table = table[table["seed"] < table["seed"].min() + seeds].dropna(subset="playouts")
        for case, rows in table.groupby(["method", "seed", *by]):
            first, budget = next(rows.itertuples()), int(min(playouts, rows["playouts"].max()))
            (now,) = hunt(**arguments(names, first), seed=first.seed, playouts=budget).runs
            gains = rows.drop_duplicates("score")
            gains = gains[gains["playouts"] <= max(budget, now.playouts)]  # A beam may overrun.
            ours = [[each.score, each.playouts] for each in now.improvements]
            yield case, ours, gains[["score", "playouts"]].to_numpy(int).tolist()

    return replay


def first_rows(function, arguments, where):
    """The rows that meet `where`, from the notebook's function of these columns."""

    def replay(names, table):
        for row in table.query(where).to_dict("records"):
            case = [row[column] for column in arguments.split()]
            now = names[function](*case)
            yield case, now, pytest.approx({column: row[column] for column in now})

    return replay


def bests_of_players(names, table):
    """Only each run's best is stored. On these seeds it is high, and came in the first eighth."""
    for player, seed in {"random": 10, "network": 12, "exact counts": 8}.items():
        games, best = table.set_index(["player", "seed"]).loc[(player, seed), ["games", "best"]]
        yield (
            player,
            hunt(names["players"][player], playouts=games // 8, seed=seed).best.score,
            best,
        )


def atlas_family(names, table):
    """Only the last games are stored, so this is a family whose last gain came early."""
    names["atlas_playouts"] = 150_000
    yield 3, names["redraw"](3)["game"], table.set_index("family")["game"][3]


def symmetric_games(names, table):
    for row in table.sort_values("playouts").drop_duplicates("variant").itertuples():
        yield row.variant, names["symmetric_run"](row.variant, row.seed)["game"], row.game


def records_of_variants(names, table):
    for row in table[table["playouts"] < 50_000].itertuples():
        case = names["cases"][row.Index]
        yield case, names["to_the_record"](*case), table.loc[row.Index].to_dict()


def solver_verdicts(names, table):
    """The rows that need the solver itself take longer."""
    dots = set(names["record"].dots)
    verdicts = [names["verdict"](dots | {new}) for new in names["beside"](dots)]
    yield "one more", [*map(verdicts.count, table.columns)], table.loc["one more"].tolist()


def judged(entries, runs=1, tests="tests"):
    """The first position of a table of `judge`'s. `entries` gives them from the notebook."""

    def replay(names, table):
        then = table[table["position"] == 0].set_index("player")["score"]
        for row in judge(entries(names), names[tests][:1], runs=runs).itertuples():
            yield row.player, row.score, then[row.player]

    return replay


def alphazero_on_the_test(names, table):
    for rules in ("5T", "5D"):
        own = {"entries": names["entries_for"](rules), "tests": load_test(rules)}
        yield from judged(itemgetter("entries"))(own, table)


def alphazero_trials(names, table):
    """The rival had as many seconds as the network took, so its score cannot be repeated."""
    columns = ["player", "score", "game"]
    for case, rows in table.query("seed < 6 and simulations == 100").groupby(
        ["variant", "simulations", "seed"]
    ):
        both = names["trial"](case[0], *map(int, case[1:])), rows
        yield case, *(x.query("player != 'repair'")[columns].to_numpy().tolist() for x in both)


def entries_in(name, **options):
    return histories(lambda names, row: entry(names[name][row.method]), **options)


def from_the_first_position(names, row):
    return names["on_the_test"][row.method] | {"from_game": names["positions"][0]}


def free_start(_names, row):
    return {"method": row.method, "variant": getattr(row, "variant", "5T"), "start": "free"}


REPLAYS = {
    "00_race": entries_in("entries", playouts=2_000),
    "06_race": bests_of_players,
    "07_levels": first_rows("whole_search", "method level seed", "seed < 4 - level and level < 3"),
    "07_race": histories(playouts=12_000, seeds=3),
    "07_census": histories(seeds=3),
    "08_climb": histories(lambda names, _: {"improve": names["example"]}, playouts=170_000),
    "08_race": histories(playouts=1_390_000),  # Past the end of a fresh pool, and some kicks.
    "08_atlas": atlas_family,
    "08_symmetric": symmetric_games,
    "08_variants": records_of_variants,
    "09_race": histories(free_start, by=["variant"]),
    "09_hunt": histories(free_start, playouts=540_000),  # Past a round of annealing.
    "09_dots": first_rows("short_search", "dots seed", "dots == 28 and seed == 0"),
    "09_solver": solver_verdicts,
    "10_exact": judged(itemgetter("exact")),
    "10_values": judged(itemgetter("entries"), runs=5),
    "11_teacher": judged(lambda names: {"teacher": names["teacher"]}),
    "11_alone": judged(itemgetter("players"), runs=3),
    "13_trials": alphazero_trials,
    "13_test": alphazero_on_the_test,
    "14_cross": entries_in("on_the_cross", playouts=150_000),  # Past the beam's pool.
    "14_test": histories(from_the_first_position, playouts=150_000),
    "15_paper": first_rows("trial", "rule ties turns size seed", "index in (0, 175)"),
    "15_play": first_rows("self_taught", "player seed", "index == 0"),
}


@pytest.mark.parametrize("name", REPLAYS)
def test_a_stored_result_is_repeated_or_else_marked(name):
    (notebook,) = (each for each in SERIES if each[:2] == name[:2])
    cases = [*REPLAYS[name](Notebook(notebook), stored(name))]
    assert cases
    differing = {str(case): (now, then) for case, now, then in cases if now != then}
    if load_note(RESULTS / f"{name}.csv").get("mark") == NOT_REPEATED:
        assert differing, f"{name} is repeated, so its mark is untrue"
    else:
        advice = f'Undo the change, recompute it, or give its note the mark "{NOT_REPEATED}"'
        assert not differing, f"{name} differs in {', '.join(differing)}. {advice}"


def test_every_stored_table_is_replayed_or_has_a_reason():
    ours = [file.stem for each in SERIES for file in RESULTS.glob(f"{each[:2]}_*.csv")]
    assert sorted([*REPLAYS, *" ".join(NOT_REPLAYED.values()).split()]) == sorted(ours)
