from dataclasses import replace

import numpy as np
import pytest

from psyche.agent.toolbox import builtin_toolbox
from psyche.config import ModelSettings
from psyche.elpis.backend import Prompt, Sampling, SamplingBias
from psyche.elpis.llama import native, requests
from psyche.elpis.llama.steering import calibration, control_vectors
from psyche.types.completions import Turn
from psyche.types.events import ToolRequested

SCHEMAS = builtin_toolbox().schemas
ASKED = Prompt((Turn("system", "Be kind. " * 9), Turn("user", "How are you?")))


def write(model, bias, prompt=ASKED, temperature=0, grammar=None):
    return model.ask(requests.Generate(prompt, Sampling(200 if grammar else 6, temperature, grammar, bias)))


@pytest.mark.parametrize("architecture", ["qwen35", "gemma3", "llama"])
def test_steering_changes_a_reply_and_leaves_the_cache_as_a_fresh_run_would(load_model, logits, architecture):
    def run(bias, prompt=ASKED):
        logits.clear()
        usage = write(model, bias, prompt)[-1].usage
        return list(logits), usage

    model = load_model(architecture)
    vectors = calibration.derive(model.loaded, native.AbortFlag())
    assert vectors.any()
    plain, _ = run(SamplingBias())
    model.service.vectors = 20 * vectors
    assert not np.allclose(run(SamplingBias(steering=1))[0][1], plain[1], atol=0.02)
    assert len(model.loaded.lanes.chat.tokens) <= len(model.loaded.encoder.encode(ASKED).tokens)
    for share in (0, -1):
        again, usage = run(SamplingBias(steering=share))
        np.testing.assert_allclose(again, plain, atol=0.02)
        assert usage.prompt_tokens - usage.cached_tokens < 20


def test_a_bias_spares_a_callers_temperature_and_a_tool_call(load_model, monkeypatch):
    model, all_settings, used = load_model(), [], []
    make, choose = native.Sampler._chain, native.Sampler._choose

    def making(self, settings):
        all_settings.append(settings)
        return make(self, settings)

    def choosing(self, values, samplers):
        used.append(all_settings[-2 + self._chains.index(samplers[-1])])
        return choose(self, values, samplers)

    monkeypatch.setattr(native.Sampler, "_chain", making)
    monkeypatch.setattr(native.Sampler, "_choose", choosing)
    bias = SamplingBias(temperature=0.5, breadth=0.5)
    write(model, bias, temperature=0.9)
    assert {(settings.temperature, settings.top_k) for settings in used} == {(0.9, 10)}

    used.clear()
    opening = f'root ::= "{model.loaded.encoder.dialect.open}"'
    events = write(model, bias, replace(ASKED, tools=SCHEMAS), None, opening)
    assert any(isinstance(event, ToolRequested) for event in events)
    assert [(settings.temperature, settings.top_k) for settings in dict.fromkeys(used)] == [
        (0.35, 10),
        (0.7, 20),
    ]


def test_calibration_keeps_the_last_coherent_strength_for_those_weights(
    tiny_model, tiny, hybrid, tmp_path, monkeypatch
):
    def load(path):
        request = requests.Load(path, ModelSettings(context_tokens=512), requests.Steering(tmp_path, on=True))
        return tiny_model.ask(request)[0].warnings

    monkeypatch.setattr(calibration, "STRENGTHS", (0.02, 5.0, 9.0))
    assert "psyche mood calibrate" in load(tiny)[-1]
    trials = tiny_model.ask(requests.Calibrate())
    assert [(trial.strength, trial.coherent) for trial in trials] == [(0.02, True), (5.0, False)]
    assert not any("calibrate" in warning for warning in load(tiny))
    assert np.array_equal(
        tiny_model.service.vectors, control_vectors.load(control_vectors.file_for(tiny, tmp_path))
    )
    assert "psyche mood calibrate" in load(hybrid)[-1]
