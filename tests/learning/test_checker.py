"""The real checker, in its worker."""

import psutil

from psyche.event_bus import EventBus
from psyche.learning.checker.checker import Checker
from psyche.types.knowledge import Trust
from tests.support.minds import Rig, until


class CheckedRig(Rig):
    def make_checker(self):
        return Checker(self.bus, self.home.log)


async def test_it_rates_infers_and_compares(home):
    checker = Checker(EventBus(), home.log)
    try:
        allergy, spoon, german = await checker.rate(
            ["I am allergic to penicillin.", "I dropped my spoon.", "Ich wohne seit Jahren in Berlin."]
        )
        assert (allergy.lasting > 0.7, allergy.subject, allergy.is_english) == (True, "health", True)
        assert (spoon.lasting < 0.5, german.is_english) == (True, False)
        assert (await checker.infer("My new manager is Bo.", "My manager is Ada.")).contradicts > 0.5
        assert (await checker.infer("I teach welding at a school.", "I teach welding.")).entails > 0.9
        near, far = await checker.nearness("I live in Leeds.", ["I moved to Oslo.", "My cat is deaf."])
        assert near > far
    finally:
        await checker.close()


async def test_a_weak_model_replaces_nothing_and_the_worker_ends_with_the_sleep(home):
    texts = [
        "I live in Leeds.",
        "I live in constant pain.",
        "My name is Tom.",
        "I am vegan now.",
        "My rent is 900.",
    ]
    async with CheckedRig(home) as rig:
        rig.backend.trust = Trust.WEAK
        before = set(psutil.Process().children())
        await rig.tell(*texts, "I dropped my spoon.")
        facts = await rig.facts()
        assert (facts["I live in Leeds."], "I dropped my spoon." in facts) == ("current", False)
        assert "superseded" not in facts.values()
        await until(lambda: set(psutil.Process().children()) <= before)


async def test_if_its_models_cannot_be_had_the_user_is_told_once_and_nothing_is_lost(
    home, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    async with CheckedRig(home) as rig:
        await rig.tell("I keep bees.")
        await rig.tell()
        await rig.settle()
        (notice,) = rig.notices
        assert "could not be loaded" in notice
        assert "Your messages wait" in notice
        assert rig.store.counts().unread == 1
