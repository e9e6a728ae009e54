from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from hpcsimmap.analysis.pictures import strokes
from hpcsimmap.analysis.pictures.palette import colours
from hpcsimmap.analysis.pictures.style import render
from hpcsimmap.analysis.pictures.trees import (
    EVEN_ODDS,
    plot_density,
    plot_history,
    plot_nodes,
    plot_probabilities,
)
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from support.drawable import ODD_NAMES, colour_at, named_tree, simulated, written_maps
from support.text_boxes import drawn_texts, text_faults

BLUE, ORANGE, GREEN = colours(3)
CHERRY = Tree([-1, 0, 0], [0, 10, 10])


def tip_names(figure):
    return [text for text in figure.axes[0].texts if text.get_text().startswith("Genus")]


def test_a_change_near_the_rootward_end_is_drawn_there():
    figure = plot_history(written_maps(CHERRY, ("A", "B"), [0, (1, 0.1, 0, 1)])[0])
    assert figure.axes[0].get_xlabel() == "Time before present"
    assert [colour_at(figure, age, 0) for age in (9.2, 8.8, 1)] == [BLUE, ORANGE, ORANGE]
    assert colour_at(figure, 1, 1) == BLUE


def test_a_fan_draws_that_change_near_its_centre():
    figure = plot_history(written_maps(CHERRY, ("A", "B"), [0, (1, 0.2, 0, 1)])[0], layout="fan")
    towards_tip = np.array(figure.axes[0].texts[-2].get_position())
    towards_tip /= np.hypot(*towards_tip)
    assert [colour_at(figure, *radius * towards_tip) for radius in (1.8, 2.2, 9)] == [BLUE, ORANGE, ORANGE]


def test_tips_that_are_not_level_are_measured_from_the_root():
    figure = plot_history(written_maps(CHERRY.with_lengths([0, 10, 5]), ("A", "B"), [0, (1, 0.1, 0, 1)])[0])
    assert figure.axes[0].get_xlabel() == "Distance from the root"
    assert [colour_at(figure, depth, 0) for depth in (0.8, 1.2)] == [BLUE, ORANGE]


def test_two_maps_of_a_binary_trait_give_a_density():
    figure = plot_density(written_maps(CHERRY, ("A", "B"), [0, (1, 0.2, 0, 1)], [0, (1, 0.6, 0, 1)]))
    assert [colour_at(figure, age, 0) for age in (9, 6, 2)] == [BLUE, EVEN_ODDS, ORANGE]


def test_a_pie_gives_each_state_its_share():
    probabilities = np.array([[0.6, 0.3, 0.1], [1, 0, 0], [0, 0.5, 0.5]])
    figure = plot_probabilities(CHERRY, ("a", "b", "c"), probabilities)
    figure.set_dpi(600)
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3]
    for centre, expected in zip([(10, 0.5), (0, 0), (0, 1)], probabilities, strict=True):
        x, y = figure.axes[0].transData.transform(centre).astype(int)
        near = pixels[y - 48 : y + 48, x - 48 : x + 48] / 255
        areas = np.array([np.isclose(near, to_rgb(colour)).all(axis=2).sum() for colour in colours(3)])
        assert areas / areas.sum() == pytest.approx(expected, abs=0.02)


def test_on_a_crowded_tree_no_colour_hides_another():
    tips = 6_000
    star = Tree([-1] + [0] * tips, [0] + [1] * tips)
    alternating = written_maps(star, ("a", "b"), [0, *((tip, 0.01, 0, 1) for tip in range(1, tips, 2))])
    figure = plot_history(alternating[0], layout="rectangular", colours=["#ff0000", "#0000ff"])
    red, _, blue = np.mean([to_rgb(colour_at(figure, 0.5, row)) for row in (1000, 3003)], axis=0)
    assert red == pytest.approx(blue, abs=0.2)


@pytest.mark.parametrize(
    ("tips", "k", "layout", "dated", "named"),
    [
        (2, 2, None, True, True),
        (20, 20, "fan", False, True),
        (110, 4, None, False, True),
        (200, 2, None, True, True),
        (200, 61, "rectangular", True, False),
        (10_000, 4, None, True, False),
    ],
)
def test_the_default_figure_fits_a_page_and_no_text_overlaps(tips, k, layout, dated, named):
    figure = plot_density(simulated(named_tree(tips, dated=dated), k), layout=layout, title="habitat")
    assert text_faults(figure) == []
    assert (figure.get_size_inches() <= (7.01, 9.6)).all()
    assert len(tip_names(figure)) == tips * named
    assert min(text.get_fontsize() for text in drawn_texts(figure)) >= 4.5


@pytest.mark.parametrize("layout", ["rectangular", "fan"])
def test_the_figure_grows_when_every_name_is_asked_for(layout):
    figure = plot_nodes(simulated(named_tree(260), 2), layout=layout, labels=True)
    assert len(tip_names(figure)) == 260
    assert tip_names(figure)[0].get_fontsize() >= 4.5
    assert text_faults(figure) == []


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_trees_go_on_the_users_axes_in_any_unit(unit):
    tree = named_tree(20)
    maps = simulated(tree.with_lengths(tree.length * unit), 3, rate=1 / unit)
    figure = Figure((7, 3.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    assert plot_density(maps, ax=left) is plot_nodes(maps, ax=right, layout="fan", legend=False) is figure
    assert figure.get_size_inches().tolist() == [7, 3.5]
    assert text_faults(figure) == []


def test_names_come_out_as_text():
    star = Tree([-1] + [0] * 6, [0] + [1] * 6, ["", *ODD_NAMES, "bell\a"])
    figure = plot_density(simulated(star, ODD_NAMES), title=ODD_NAMES[0])
    page = ElementTree.fromstring(render(figure, "svg"))
    texts = [element.text for element in page.iterfind(".//{*}text")]
    assert [texts.count(name) for name in ODD_NAMES] == [3, 2, 2, 2, 2]
    assert render(figure, "pdf").startswith(b"%PDF")


def test_a_history_with_very_many_changes_becomes_an_image(monkeypatch):
    monkeypatch.setattr(strokes, "MOST_VECTOR_STROKES", 500)
    pages = [render(plot_history(simulated(named_tree(5), 2, 1, rate)[0]), "svg", 50) for rate in (1, 1000)]
    assert [b"<image" in page for page in pages] == [False, True]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (plot_history, r"maps\[0\]"),
        (lambda maps: plot_density(maps[0]), "give maps"),
        (lambda maps: plot_nodes(maps, layout="radial"), "rectangular, fan"),
        (lambda maps: plot_nodes(maps, labels=True), "at most 2,000 tips"),
        (lambda maps: plot_nodes(maps, ax=Figure((1, 1)).add_subplot()), "legend=False"),
        (lambda maps: plot_probabilities(maps.tree, maps.states, np.ones((3, 20))), "4,001 nodes"),
    ],
)
def test_mistakes_are_named(draw, message):
    with pytest.raises(InputError, match=message):
        draw(simulated(named_tree(2001), 20, 1))
