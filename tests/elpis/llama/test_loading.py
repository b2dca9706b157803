import pytest
from llama_cpp import llama_cpp

from psyche.elpis.llama import loading, native
from psyche.elpis.llama.gpu_fit import CONTEXTS, HEADROOM, WINDOWS, Footprint, choose_window, layers_that_fit
from psyche.elpis.llama.requests import Build, Card
from psyche.elpis.models.gpu import Gpu

MB = 2**20
MODEL = Footprint(
    {"token_embd.weight": 400 * MB, **{f"blk.{n}.{part}": 50 * MB for n in range(32) for part in "ab"}},
    cache=320 * MB,
    scratch=244 * MB,
)


@pytest.mark.parametrize(
    ("free", "layers"),
    [
        ([], 0),
        ([900], 0),
        ([1400], 1),
        ([1519], 1),
        ([1520], 2),
        ([4000], 22),
        ([24000], 33),
        ([3120] * 2, 33),
    ],
)
def test_layers_are_fitted_to_simulated_cards(free, layers):
    """Each card loses 1,000 MB to headroom and scratch. The output costs 400, and a block with cache 120."""
    assert layers_that_fit(MODEL, [Card("simulated", size * MB) for size in free]) == layers


def test_a_card_too_full_to_use_takes_nothing_from_the_others():
    assert layers_that_fit(MODEL, [Card("big", 4000 * MB), Card("full", 100 * MB)]) == 22


@pytest.mark.parametrize(
    ("card", "ram_gb", "window"),
    [(24000, 16, 32768), (6000, 16, 16384), (4000, 16, 8192), (0, 128, 8192), (0, 6, 4096), (0, 2, 4096)],
)
def test_the_window_is_the_largest_that_runs_well(card, ram_gb, window):
    footprints = {
        size: Footprint(MODEL.tensors, MODEL.cache * size // 8192, MODEL.scratch) for size in WINDOWS
    }
    assert choose_window(footprints, [Card("simulated", card * MB)] if card else [], ram_gb * 2**30) == window


def test_a_dry_run_measures_the_real_file(tiny):
    footprint = native.measure_footprints(tiny, [2048], on_gpu=False)[2048]
    assert sum(footprint.tensors.values()) == pytest.approx(tiny.stat().st_size, rel=0.02)
    assert footprint.cache == 2048 * 30 * 192 * 2 * 2  # tokens, layers, width, keys and values, bytes
    assert footprint.scratch > 0


@pytest.fixture
def asked(monkeypatch):
    """The layer counts that reach llama.cpp. A count in `asked.too_many` runs out of memory."""

    class Asked(list):
        too_many = range(0)

    asked, load = Asked(), llama_cpp.llama_model_load_from_file

    def spy(path, options):
        if not options.no_alloc:
            asked.append(options.n_gpu_layers)
        return None if options.n_gpu_layers in asked.too_many else load(path, options)

    monkeypatch.setattr(llama_cpp, "llama_model_load_from_file", spy)
    return asked


def simulate(monkeypatch, *cards):
    monkeypatch.setattr(native, "describe_build", lambda: Build("", "", cards))


def test_a_number_reaches_llama_cpp(load_model, asked):
    load_model(gpu_layers=20)
    assert asked == [20]


def test_auto_asks_for_what_the_card_holds(load_model, asked, monkeypatch, hybrid):
    footprint = native.measure_footprints(hybrid, [8192], on_gpu=True)[8192]
    half = (sum(footprint.tensors.values()) + CONTEXTS * footprint.cache) // 2
    for free in (2**40, HEADROOM + CONTEXTS * footprint.scratch + half, HEADROOM):
        simulate(monkeypatch, Card("simulated", free))
        load_model()
    assert asked == [25, pytest.approx(13, abs=1), 0]


def test_auto_steps_down_when_the_card_turns_out_fuller(load_model, asked, monkeypatch):
    simulate(monkeypatch, Card("simulated", 2**40))
    asked.too_many = range(12, 99)
    load_model()
    assert asked == [25, 16, 10]


def test_a_gpu_that_the_build_cannot_use_is_reported_with_the_command(load_model, monkeypatch):
    simulate(monkeypatch)
    monkeypatch.setattr(loading, "find_gpu", lambda: Gpu("RTX 4070", "nvidia", 12 * 2**30))
    (warning,) = load_model().info.warnings
    assert "RTX 4070" in warning
    assert "CMAKE_ARGS=-DGGML_" in warning
    assert not load_model(gpu_layers=0).info.warnings


def test_the_window_is_capped_at_what_the_model_was_trained_for(load_model):
    assert load_model(context_tokens=100_000).info.window == 8192
