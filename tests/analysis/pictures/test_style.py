import itertools
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgba_array

from hpcsimmap.analysis.pictures import style
from hpcsimmap.analysis.pictures.palette import colours, state_colours
from hpcsimmap.analysis.pictures.trees import plot_history
from hpcsimmap.errors import InputError
from support.drawable import named_tree, simulated
from support.text_boxes import text_faults

# Machado, Oliveira and Fernandes (2009) at full severity: not the model that the palette is built on.
DICHROMATS = [
    [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
]


def closest_pair(palette):
    """The least distance in sRGB between two colours, for either kind of red-green blindness."""
    seen = np.clip(to_rgba_array(palette)[:, :3] ** 2.2 @ np.transpose(DICHROMATS, (0, 2, 1)), 0, 1) ** (
        1 / 2.2
    )
    return min(np.linalg.norm(a - b) for vision in seen for a, b in itertools.combinations(vision, 2))


@pytest.mark.parametrize(("count", "usual"), [(4, "tab10"), (8, "tab10"), (20, "tab20")])
def test_colours_stay_further_apart_for_colour_blind_readers_than_matplotlibs(count, usual):
    assert closest_pair(colours(count)) > 1.5 * closest_pair(matplotlib.colormaps[usual].colors[:count])


def test_a_state_keeps_its_colour_when_states_are_added():
    assert len(set(colours(256))) == 256
    assert colours(256)[:20] == colours(20)
    assert colours(20)[:3] == colours(3)


def test_users_choose_colours_by_name_or_in_order():
    assert state_colours(["a", "b"], {"b": "teal"}) == [colours(1)[0], "teal"]
    for wrong, message in [
        ({"c": "teal"}, "the states are a, b"),
        (["teal"], "1 colour"),
        (["teal", "tael"], "tael"),
    ]:
        with pytest.raises(InputError, match=message):
            state_colours(["a", "b"], wrong)


@pytest.mark.parametrize("form", style.FORMATS)
def test_the_users_settings_neither_change_nor_matter(form):
    history = simulated(named_tree(5), 2)[0]
    plain = style.render(plot_history(history), form, dpi=50)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "axes.grid": True, "pdf.fonttype": 3}):
        before = dict(matplotlib.rcParams)
        assert style.render(plot_history(history), form, dpi=50) == plain
        assert dict(matplotlib.rcParams) == before


def test_figures_are_made_without_pyplot():
    code = "import sys, hpcsimmap.analysis.pictures.results; sys.exit('matplotlib.pyplot' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_characters_that_no_font_has_are_named_once_and_kept_in_svg(caplog):
    name = "\N{CUNEIFORM SIGN A}"
    figure = plot_history(simulated(named_tree(3), [name, "b"])[0])
    assert name in style.render(figure, "svg").decode()
    assert not caplog.messages
    style.render(figure, "png", dpi=30)
    style.render(figure, "pdf")
    assert [name in message and "SVG" in message for message in caplog.messages] == [True]


def test_the_measure_of_overlap_sees_turned_text_and_text_off_the_page():
    figure = style.new_figure(2, 2)
    for x, y, text in [
        (0.1, 0.1, "a long slanted name"),
        (0.25, 0.1, "a parallel name"),
        (0.9, 0.9, "leaves"),
    ]:
        figure.text(x, y, text, fontsize=8, rotation=45, rotation_mode="anchor")
    figure.text(0.1, 0.25, "level", fontsize=16)
    assert text_faults(figure) == [("a long slanted name", "level"), ("a parallel name", "level"), "leaves"]
