import asyncio

import pytest

from psyche.elpis.scheduler import Scheduler


async def test_the_user_preempts_background_work_which_tidies_up_first():
    scheduler, order, started = Scheduler(), [], asyncio.Event()

    async def dream():
        try:
            started.set()
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            order.append("tidied")

    background = asyncio.create_task(scheduler.background(dream))
    await started.wait()
    async with scheduler.foreground():
        order.append("user")
        assert not await scheduler.background(dream)
    assert not await background
    assert order == ["tidied", "user"]


async def test_requests_take_turns_in_order():
    scheduler, order = Scheduler(), []

    async def request(name):
        async with scheduler.foreground():
            order.append(name)
            await asyncio.sleep(0)
            order.append(name)

    await asyncio.gather(*map(request, "abc"))
    assert "".join(order) == "aabbcc"


async def test_a_failure_in_the_background_reaches_its_caller():
    async def fail():
        raise KeyError

    with pytest.raises(KeyError):
        await Scheduler().background(fail)
