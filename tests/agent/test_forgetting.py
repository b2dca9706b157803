async def test_with_no_screen_the_model_is_told_that_nothing_was_erased_and_how_to_do_it(hands):
    await hands.say("The code is zanzibar")
    result = await hands.use("offer_to_forget")
    assert result.outcome == "failed"
    assert all("/forget TEXT" in text for text in (result.summary, result.output))
    assert result.output.startswith("Nothing was erased")
    assert hands.rig.messages[0].content == "The code is zanzibar"


async def test_without_tools_the_model_is_told_of_the_command(rig):
    await rig.say("Forget that")
    prompt = rig.backend.chat_prompts[-1]
    assert not prompt.tools
    assert "/forget" in prompt.turns[0].content
