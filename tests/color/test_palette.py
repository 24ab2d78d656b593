import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.plain.color import histograms, palette_scores
from inkling_color import histogram, palette, phrases
from inkling_color.phrases import parse
from inkling_color.shades import BASIC, NAMES, coordinates, named
from inkling_runtime.modes import Unusable
from inkling_runtime.modes.blocks import indexed, stacked
from tests.color.figures import GRASS, RED, SKY, block, figure, good, prepare, query, scores, stored

TEAL, ORANGE = "#148a8a", "#f08a1d"


def split(share, left, right):
    return figure(((0, 0, share, 1), left), on=right)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Teal", {"teal": 1}),
        ("mostly teal, some orange", {"teal": 0.7, "orange": 0.2}),
        ("#0a7 60%, red", {"#0a7": 0.6, "red": 0.4}),
        ("60% teal 30 % orange", {"teal": 0.6, "orange": 0.3}),
        ("teal 60% orange 30%", {"teal": 0.6, "orange": 0.3}),
        ("red green blue 00aa77", {"red": 0.25, "green": 0.25, "blue": 0.25, "#0a7": 0.25}),
        ("navy blue with a touch of gray", {"navy": 0.93, "grey": 0.07}),
        ("steel blue & olive green", {"steelblue": 0.5, "olive": 0.5}),
        ("blue without green", {"blue": 1, "green": 0}),
        ("red, red", {"red": 1}),
        ("black and white", {"monochrome": 1}),
    ],
)
def test_colours_and_their_shares_are_read(text, expected):
    assert dict(parse(text)) == pytest.approx({named(name): share for name, share in expected.items()})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dark purpel", "'purpel' is not a colour word; did you mean 'purple'"),
        ("xyzzy", "'xyzzy' is not a colour word; use names"),
        ("#12345", "'#12345' is not a hex colour"),
        ("red 60", "write a share as '60%'"),
        ("red 80%, blue 50%", "add up to 130%"),
        ("dusty", "needs a colour after it"),
        ("red, 20%", "needs a colour to go with it"),
        ("and, the", "names no colour"),
        ("red, " * 17, "names 17 colours"),
    ],
)
def test_what_is_not_understood_is_named(text, message):
    with pytest.raises(Unusable, match=message):
        parse(text)


WORDS = [
    *BASIC,
    "navy",
    *phrases.TONES,
    *phrases.AMOUNTS,
    "reddish",
    "blue-grey",
    "red-",
    "#0a7",
    "0%",
    "35%",
    ",",
    "-",
    "%",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=6))
def test_any_text_is_either_refused_or_gives_finite_scores(words):
    try:
        prepared = prepare("names", query(text=" ".join(words)))
    except Unusable:
        return
    assert prepared.least.sum() <= 1.001
    assert np.isfinite(palette.PALETTE.scan(prepared, block("names", [figure(on=RED)]))).all()


@pytest.mark.parametrize(
    ("text", "meant", "not_meant"),
    [
        ("green", GRASS, TEAL),
        ("green", "#00ff00", "#e0d020"),
        ("blue", SKY, "#7a30b0"),
        ("blue", "#0000ff", "grey"),
        ("red", "#ff0000", "#7b4a22"),
        ("brown", "#7b4a22", ORANGE),
        ("yellow", "#ffff00", ORANGE),
        ("pink", "#ffc0cb", RED),
        ("light blue", "#a8cdf0", "#14285a"),
        ("dark red", "#7a1010", "#ff3020"),
        ("bright green", "#30d020", "#4a5a3a"),
        ("blue-grey", "#708399", "#2060e0"),
        ("reddish brown", "#80402a", "#7a6a30"),
        ("yellow-green", "#9acd32", "#20a060"),
        ("#0a7", "#00aa77", GRASS),
    ],
)
def test_names_mean_what_people_mean(text, meant, not_meant):
    assert good("palette", query(text=text), [figure(on=meant), figure(on=not_meant)]) == [True, False]


def test_every_name_covers_some_colour():
    assert [name for name in NAMES if parse(name)[0].shade.membership(histogram.bins().colors).max() < 0.6] == []


def test_shares_decide_the_order():
    pictures = [split(0.75, TEAL, ORANGE), split(0.25, TEAL, ORANGE), figure(on=TEAL), figure(on=RED)]
    assert scores("palette", query(text="mostly teal, some orange"), pictures).argsort()[::-1].tolist() == [0, 1, 2, 3]
    assert scores("palette", query(text="teal 25%"), pictures).argmax() == 1
    assert scores("palette", query(text="teal, no orange"), pictures).argmax() == 2


def test_the_inverted_file_agrees_with_the_formula_even_for_a_rare_colour():
    wanted = prepare("palette", query(text="30% blue, some green, no red"))
    common, rare = stored("palette", [split(0.5, SKY, GRASS), split(0.9, SKY, RED)])
    pictures = [*[common] * 2 * histogram.LONGEST_GAP, rare, *[common] * 300, rare]
    expected = palette_scores(wanted, histograms(stacked(pictures)["roots"]))
    assert palette.PALETTE.scan(wanted, indexed(histogram.HISTOGRAM, pictures)) == pytest.approx(expected, rel=1e-3)


def test_a_tone_alone_stands_for_any_such_colour():
    [wish] = parse("mostly dark")
    navy, red, white = wish.shade.membership(coordinates(np.float32([[0, 0, 0.3], [0.9, 0, 0], [1, 1, 1]])))
    assert (navy, red < 0.1, white < 0.1) == (1, True, True)
