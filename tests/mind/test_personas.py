import pytest

from psyche.personas import PersonaFiles
from psyche.types.errors import ConfigError
from psyche.types.messages import MemoryFilter
from tests.support.minds import Rig

OWL = 'name = "Owl {0}"\nvoice = "You hoot."\nown_memories_only = true\n[temperament]\nvalence = -0.6\n'


@pytest.fixture
def write(home):
    home.personas.mkdir()
    return lambda data: (home.personas / "Owl.toml").write_bytes(data)


async def test_a_persona_has_its_voice_temperament_episodes_and_memories(rig, write):
    write(OWL.replace("\n", "\r\n").encode("utf-8-sig"))
    await rig.tell("I keep bees.")
    usual, rig.episode = rig.episode, await rig.mind.open_episode(persona="OWL")
    await rig.say("I keep hens. Do I keep bees?")
    prompt = str(rig.backend.generated[-1].turns)
    assert ("You are Owl {0}" in prompt, "You hoot." in prompt, "I keep bees." in prompt) == (
        True,
        True,
        False,
    )
    rig.pass_time(hours=9)
    assert (await rig.mind.mood.now()).mood.valence == pytest.approx(-0.6, abs=0.05)

    await rig.mind.dream()
    assert [fact.text for fact in await rig.mind.memory.latest(MemoryFilter("fact", persona="owl"))] == [
        "I keep hens."
    ]
    rig.episode = await rig.mind.open_episode()
    await rig.say("Do I keep hens?")
    assert rig.episode == usual
    assert "I keep hens." in rig.backend.generated[-1].turns[-1].content


async def test_an_episode_outlives_its_personas_file(home, write):
    write(OWL.encode())
    async with Rig(home) as rig:
        episode = await rig.mind.open_episode(persona="owl")
    (home.personas / "Owl.toml").unlink()
    async with Rig(home) as rig:
        persona = await rig.mind.personas.of(episode)
    assert (persona.key, persona.name) == ("owl", "Psyche")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'name = "Owl"', "`voice`: Field required"),
        (OWL.replace("-0.6", "3").encode(), "temperament.valence"),
        (OWL.replace("own_", "my_").encode(), "my_memories_only"),
        (b"name = Owl", "not valid TOML"),
        (OWL.encode("utf-16"), "not UTF-8"),
        (b"a = " + b"[" * 50_000, "not valid TOML"),
    ],
    ids=range(6),
)
def test_a_bad_file_says_why(home, write, data, cause):
    write(data)
    with pytest.raises(ConfigError, match=cause):
        PersonaFiles(home.personas).get("owl")


def test_an_unknown_name_lists_the_choices_and_each_of_those_loads(home):
    personas = PersonaFiles(home.personas)
    with pytest.raises(ConfigError, match="coach, listener, psyche"):
        personas.get("../config")
    assert [personas.get(key).name.lower() for key in personas.choices()] == personas.choices()
