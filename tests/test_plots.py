"""The plots draw the numbers of the result, where they belong."""

import io
import itertools
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from report_cases import AWKWARD, case
from scipy.cluster.hierarchy import leaves_list
from sklearn.decomposition import PCA

import dpmix
from dpmix import plot
from dpmix.report.palette import PALETTE
from dpmix.report.plots import bands, style
from dpmix.report.plots.allocation import principal_components
from dpmix.report.plots.tree import leaf_order


def pieces(corners):
    """A line's stretches between its NaN breaks."""
    parts = np.split(corners, np.flatnonzero(np.isnan(corners[:, 0])))
    return [kept for part in parts if len(kept := part[~np.isnan(part[:, 0])])]


def test_curves_show_the_members_the_mean_and_the_band_over_real_time():
    result = case("plain")
    profiles, times = result.profiles(0.8), result.data.times
    axes = plot.curves(result, Figure(), clusters=[3, 1], level=0.8)
    for ax, k in zip(axes, [3, 1], strict=True):
        items, band = ax.collections
        assert ax.get_title("left") == f"Cluster {k}"
        assert to_hex(items.get_colors()[0]) == plot.colour(k)
        drawn = [piece for path in items.get_paths() for piece in pieces(path.vertices)]
        expected = result.data.values[result.labels == k].mean(axis=2)
        np.testing.assert_allclose(
            sorted(c[:, 1].tolist() for c in drawn), sorted(expected.tolist())
        )
        (mean,) = pieces(ax.lines[-1].get_xydata())
        np.testing.assert_allclose(mean, np.column_stack([times, profiles.means[k]]))
        outline = band.get_paths()[0].vertices[: 2 * len(times), 1]
        np.testing.assert_allclose(outline, [*profiles.lower[k], *profiles.upper[k][::-1]])
        assert ax.get_ylim()[0] < expected.min() and expected.max() < ax.get_ylim()[1]


def test_groups_stand_side_by_side_each_in_the_order_of_time():
    result = case("awkward")
    (ax,) = plot.curves(result, Figure(), clusters=0)
    first, second = pieces(ax.lines[-1].get_xydata())
    assert first[-1, 0] < second[0, 0]
    for piece, points in ((first, [0, 2, 1, 3]), (second, [4, 6, 5, 7])):
        np.testing.assert_allclose(piece[:, 0] - piece[0, 0], [0, 10, 30, 90])
        np.testing.assert_allclose(piece[:, 1], result.profiles().means[0, points])
    ticks = dict(zip(ax.get_xticks(), (t.get_text() for t in ax.get_xticklabels()), strict=True))
    assert ticks[first[0, 0]] == ticks[second[0, 0]] == "0"
    assert [text.get_text() for text in ax.texts] == ["$x^$ <b>", "야생형"]


def test_simulation_shows_the_true_means():
    truth = dpmix.simulate(30, 2, seed=1)
    for ax, mean in zip(plot.simulation(truth, Figure()), truth.means, strict=True):
        np.testing.assert_allclose(pieces(ax.lines[-1].get_xydata())[0][:, 1], mean)


def test_spreads_show_each_standard_deviation_that_the_design_reveals():
    profiles = case("plain").profiles()
    for kind, ax in enumerate(plot.spreads(case("plain"), Figure())):
        *_, intervals, dots = ax.collections
        np.testing.assert_allclose(dots.get_offsets()[:, 0], profiles.sds[:, kind])
        ends = np.array(intervals.get_segments())[:, :, 0].T
        np.testing.assert_allclose(ends, [profiles.sds_lower[:, kind], profiles.sds_upper[:, kind]])
    titles = [ax.get_title("left") for ax in plot.spreads(case("doubling_times"), Figure())]
    assert titles == ["Item: level", "Time and residual together"]


def pixel(ax, x, y):
    image = ax.images[0]
    left, right, bottom, top = image.get_extent()
    n_rows, n_columns, _ = image.get_array().shape
    row, column = (y - top) / (bottom - top) * n_rows, (x - left) / (right - left) * n_columns
    return np.array(image.get_array()[int(row), int(column), :3], dtype=int)


def test_the_heat_map_is_red_and_blue_where_the_data_are_high_and_low():
    means = np.array([[2.0, -2, 2, -2], [-2, -2, 2, 2]])
    truth = dpmix.simulate(3000, 2, times=[0, 5, 20, 60], curves=means, weights=[99, 1], seed=1)
    result = dpmix.TimeCourseMixture().fit_em(truth.data, n_components=2, seed=1, restarts=1)
    ax = plot.heatmap(result, Figure())
    for y, curve in zip(ax.get_yticks(), means, strict=True):
        for time, value in zip(truth.times, curve, strict=True):
            red, _, blue = pixel(ax, time, y)
            assert np.sign(red - blue) == np.sign(value)


def test_similarity_is_dark_within_clusters_only():
    ax = plot.similarity(case("plain"), Figure(), items=50)
    for x, y in itertools.product(ax.get_yticks(), repeat=2):
        assert (pixel(ax, x, y).max() < 60) == (x == y)


def test_the_tree_is_cut_where_it_gives_the_clusters():
    result = case("merged")
    np.testing.assert_array_equal(leaf_order(result.tree), leaves_list(result.tree))
    for k in (1, result.n_clusters, result.n_components):
        ax = plot.tree(result.at(k), Figure())
        cut = ax.lines[0].get_xdata()[0]
        branches = np.array(ax.collections[0].get_segments())[:, :2, 0]
        assert max(((branches[:, 0] < cut) & (cut < branches[:, 1])).sum(), 1) == k
        assert sorted(int(label.get_text()) for label in ax.get_yticklabels()) == list(range(k))


def test_principal_components_match_scikit_learn():
    table = np.random.default_rng(0).dirichlet([0.3, 1, 2, 0.1, 0.5], 200)
    (scores, shares), oracle = principal_components(table), PCA(2).fit(table)
    np.testing.assert_allclose(np.abs(scores), np.abs(oracle.transform(table)), atol=1e-10)
    np.testing.assert_allclose(shares, oracle.explained_variance_ratio_)


def test_allocation_takes_the_relabelled_matrix_with_rows_left_out():
    result = case("awkward")
    ax = plot.allocation(result, Figure(), matrix=result.allocation_matrix(draws=5))
    assert [line.get_color() for line in ax.lines] == list(PALETTE[: result.n_clusters])


def test_traces_and_the_posterior_of_k():
    result = case("merged")
    loglik, _, _, posterior = plot.traces(result, Figure())
    np.testing.assert_array_equal(
        [line.get_ydata() for line in loglik.lines], result.trace["loglik"]
    )
    assert loglik.lines[0].get_xdata()[[0, -1]].tolist() == [51, 200]
    bars = [path.vertices[1:3].mean(axis=0) for path in posterior.collections[0].get_paths()]
    np.testing.assert_allclose(bars, list(result.n_components_posterior.items()))


def test_history_and_choice():
    result = case("dna")
    np.testing.assert_array_equal(
        plot.history(result, Figure()).lines[0].get_ydata(), result.history
    )
    held_out, bic = plot.choice(result, Figure())
    assert held_out.lines[0].get_xdata()[0] == result.n_clusters
    np.testing.assert_array_equal(held_out.lines[1].get_ydata(), result.choice.held_out)
    np.testing.assert_array_equal(bic.lines[1].get_ydata(), result.choice.bic)


def test_a_logo_stacks_letters_to_the_information_with_the_likeliest_on_top():
    tables = np.array([[[0.5, 0.25, 0.125, 0.125], [0, 0, 0, 1]]] * 2)
    result = replace(case("labelled"), tables=tables, coverage=np.ones((2, 2)))
    ax = plot.logos(result, Figure())[0]
    a, *_, t = (path.vertices for path in ax.collections[0].get_paths())
    np.testing.assert_allclose([a[:, 1].min(), a[:, 1].max()], [0.125, 0.25], atol=0.004)
    second = t[t[:, 0] > 1.5]
    np.testing.assert_allclose([second[:, 1].min(), second[:, 1].max()], [0, 2], atol=0.05)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_plots_draw_on_the_callers_axes_and_leave_the_settings_alone():
    figure = Figure((12, 6))
    axes = figure.subplots(2, 3)
    assert plot.heatmap(case("conditions"), axes[0, 0]) is axes[0, 0]
    assert plot.spreads(case("conditions"), axes[1]) == list(axes[1])
    assert figure.get_size_inches().tolist() == [12, 6] and mpl.rcParams["text.parse_math"]
    figure.savefig(io.BytesIO(), format="svg")  # "$x^$" would fail here if it were read as maths
    assert set(AWKWARD[2:6]) <= {label.get_text() for label in axes[0, 0].get_xticklabels()}


def test_without_axes_a_plot_opens_a_pyplot_figure():
    import matplotlib.pyplot as plt

    ax = plot.history(case("coins"))
    assert plt.gcf() is ax.figure
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("function", "name", "options", "cause"),
    [
        (plot.curves, "dna", {}, "not a SequenceResult"),
        (plot.logos, "plain", {}, "not a TimeCourseResult"),
        (plot.curves, "plain", {"clusters": [6]}, "from 0 to 5"),
        (plot.curves, "plain", {"ax": []}, "needs 6"),
        (plot.traces, "many_groups", {}, "EM fit"),
        (plot.similarity, "many_groups", {}, "EM fit"),
        (plot.history, "plain", {}, "not from EM"),
        (plot.choice, "coins", {}, "was given"),
        (plot.logos, "dna", {"positions": (0, 3)}, "from 1 to 12"),
        (plot.allocation, "plain", {"matrix": np.eye(3)}, "120 items"),
    ],
)
def test_a_wrong_request_is_named(function, name, options, cause):
    with pytest.raises(dpmix.InputError, match=cause):
        function(case(name), **options)


@given(st.lists(st.integers(1, 30_000), min_size=1, max_size=150))
def test_every_band_has_room_for_its_label_and_larger_clusters_get_more(sizes):
    length = bands.axis_length(len(sizes), 3.8)
    widths = np.diff(bands.band_edges(np.array(sorted(sizes)), length)) * length
    assert widths.sum() == pytest.approx(length)
    assert widths.min() > 0.999 * style.LINE and (np.diff(widths) > -1e-9).all()


@given(st.floats(-1e9, 1e9), st.floats(1e-3, 1e3), st.sampled_from([1e-9, 1, 1e9]))
def test_tick_labels_say_where_their_ticks_are(low, span, unit):
    ticks = style.round_numbers(low * unit, (low + span) * unit, 5)
    read = [float(x.replace("−", "-").replace(",", "")) for x in style.number_labels(ticks)]
    np.testing.assert_allclose(read, ticks, rtol=0, atol=2e-3 * span * unit)


@pytest.mark.parametrize(
    "vision",
    [  # Viénot, Brettel and Mollon's (1999) protanopia and deuteranopia, in linear RGB
        [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
        [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
    ],
)
def test_the_colours_stay_apart_for_colour_blind_readers(vision):
    def gap(first, second):
        linear = np.array([to_rgb(first), to_rgb(second)]) ** 2.2
        return np.linalg.norm(
            np.subtract(*np.clip(linear @ np.transpose(vision), 0, 1) ** (1 / 2.2))
        )

    def least_gap(colours):
        return min(itertools.starmap(gap, itertools.combinations(colours, 2)))

    assert least_gap(PALETTE) > 0.15 > least_gap(mpl.color_sequences["tab10"])
