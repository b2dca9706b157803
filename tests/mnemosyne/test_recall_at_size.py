"""What reaches the prompt through the real embedder and Chroma, from months of chat.

The texts are the benchmarks' tuning lists, so the floors here catch regressions and measure nothing.
"""

import json
from pathlib import Path
from statistics import fmean

from tests.support.minds import Rig

ROOT = Path(__file__).parents[2]


def lines(path):
    return (ROOT / path).read_text().splitlines()


async def test_the_right_memory_reaches_the_prompt_among_many_and_others_do_not(home, tmp_path):
    lives = map(json.loads, lines("benchmarks/prompts/lives.jsonl"))
    conversations = [turns for life in lives for turns in life["episodes"]]
    history = [
        {"episode": str(number), "role": ("user", "assistant")[turn % 2], "content": text}
        for number, turns in enumerate(conversations)
        for turn, text in enumerate(turns)
    ]
    (file := tmp_path / "history.jsonl").write_text("\n".join(map(json.dumps, history)))
    chatter = [line.split("\t")[-1] for line in lines("scripts/chat_training.tsv")]
    episodes = [chatter[start : start + 10] for start in range(0, len(chatter), 10)]
    told = {
        "What breed is my puppy?": "My dog is a beagle called Waffles.",
        "Where did I put my passport?": "My passport is in the blue drawer in the hall.",
        "What is the wifi password at the cabin?": "The cabin's wifi password is on the fridge.",
        "Who repairs my boiler?": "Mr Okonkwo-Baptiste came to service the boiler again.",
    }
    async with Rig(home, indexed=True) as rig:
        await rig.import_file(file)
        await rig.live(*([text] for text in told.values()), *episodes, sleep=False)
        await rig.mind.memory.wait_for_index()
        assert (rig.bus.status.index, rig.store.vectors.last_id() > 1200) == ("ready", True)

        async def recalled_for(text):
            await rig.new_episode()
            await rig.say(text)
            recalled = [excerpt.text for excerpt in rig.messages[0].recalled]
            assert all(
                json.dumps(one, ensure_ascii=False) in rig.backend.generated[-1].turns[-1].content
                for one in recalled
            )
            await rig.mind.discard_last(rig.episode)
            return recalled

        for question, answer in told.items():
            assert answer in await recalled_for(question)
        # These chats are full of practical questions, so some of the unrelated prompts do have a neighbour.
        for name, floor in (("unrelated", 0.65), ("small_talk", 0.9)):
            quiet = [not await recalled_for(text) for text in lines(f"benchmarks/prompts/{name}.txt")]
            assert fmean(quiet) >= floor
