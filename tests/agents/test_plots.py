import numpy as np
import pytest
from running import SAMPLES

import agents
import tablanette_env as te

STORED = SAMPLES / "format-1"


def dots(axes):
    """The x and y of the first row of dots, and the (dots, 2, 2) ends of their bars."""
    line, _, (bars,) = axes.containers[0]
    return list(line.get_xdata()), list(line.get_ydata()), np.array(bars.get_segments())


def test_each_format_is_written_and_names_stay_text(tmp_path):
    name = r"$\nonsense{$ <b>č"
    result = agents.evaluate("counter", agents.load("greedy", name=name), deals=5)
    (axes,) = agents.plot(result, tmp_path / "new")["margins"].axes
    x, _, bars = dots(axes)
    assert x == [result.results[0].margin]
    assert bars[0, :, 0] == pytest.approx(result.results[0].margin_ci)
    files = {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()}
    assert files["margins.png"].startswith(b"\x89PNG")
    assert files["margins.pdf"].startswith(b"%PDF")
    assert b"/Type3" not in files["margins.pdf"]
    assert r"<!-- $\nonsense{$ &lt;b&gt;č -->" in files["margins.svg"].decode()


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("exploit.json", ["margins"]),
        ("arena", ["ladder", "cross-table"]),
        ("differences.json", ["differences"]),
        ("review.json", ["losses"]),
        ("psro", ["exploitability"]),
        ("study", ["margins-1-counter", "curves"]),
        ("study/runs/base-49d295e4e8/seed-0", ["curve", "ratings"]),
    ],
)
def test_stored_results_and_runs_have_their_figures(source, names):
    assert list(agents.plot(STORED / source)) == names


def test_a_matrix_stars_the_margins_whose_intervals_exclude_0():
    result = agents.Tournament.load(STORED / "tournament-with-outcomes.json")
    figures, names = agents.plot(result), [standing.name for standing in result.ladder]
    assert dots(figures["nash"].axes[0])[0] == [each.nash_average for each in result.ladder]
    cells = {text.get_position(): text.get_text() for text in figures["cross-table"].axes[0].texts}
    for p in result.results:
        star = "*" * (not p.margin_ci[0] <= 0 <= p.margin_ci[1])
        cell = cells[names.index(p.opponent), names.index(p.agent)]
        assert cell.startswith(f"{p.margin:+.2f}{star}\n")
    assert 0 < sum("*" in cell for cell in cells.values()) < len(cells)


def test_partners_are_drawn_row_by_row():
    result = agents.CrossPlay.load(STORED / "cross-play.json")
    cells = {t.get_position(): t.get_text() for t in agents.plot(result)["partners"].axes[0].texts}
    assert cells[1, 0].startswith(f"{result.results[1].margin:+.2f}")


def test_a_sweep_is_drawn_in_the_order_of_its_values():
    result = agents.sweep("counter", "two_of_clubs", [2, 1], "greedy", deals=5)
    margins, differences = agents.plot(result)["sweep"].axes
    assert dots(margins)[:2] == ([1, 2], [point.margin for point in result.points[::-1]])
    assert dots(differences)[1] == [result.points[1].difference, 0]


def test_what_has_no_figure_is_refused(tmp_path):
    with pytest.raises(te.TablanetteError, match="A Comparison has no figure"):
        agents.plot(agents.Comparison.load(STORED / "comparison.json"))
    with pytest.raises(te.TablanetteError, match="png, pdf, svg"):
        agents.plot(STORED / "run.json", tmp_path, "gif")


def test_a_figure_without_an_interval_has_no_bar_and_the_caption_says_why():
    (axes,) = agents.plot(agents.evaluate("counter", "greedy", deals=2))["margins"].axes
    _, caps, _ = axes.containers[0]
    assert np.isnan([cap.get_xdata()[0] for cap in caps]).all()
    assert axes.get_xlabel().endswith("where enough decks differ")


def test_long_names_that_end_alike_keep_different_labels():
    names = [f"{start}-{'x' * 60}" for start in "ab"]
    result = agents.evaluate("greedy", [f"random,name={name}" for name in names], deals=1)
    (axes,) = agents.plot(result)["margins"].axes
    assert [label.get_text() for label in axes.get_yticklabels()] == names
