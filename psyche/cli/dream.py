"""`psyche dream`"""

import typer

from psyche.cli import console, session


def dream(
    context: typer.Context, model: session.ModelOption = None, as_json: session.JsonOption = False
) -> None:
    """Do all pending idle work now, dream once, and exit."""
    home, settings = session.configure(context, model)

    async def work() -> None:
        async with session.headless(home, settings) as client:
            await session.fetch_model(client, settings.model.name)
            dreamt = await client.dream()
        if dreamt is None:
            console.remark("There is nothing to dream on yet. Tell Psyche something first.")
        if as_json:
            sources = [console.memory_json(source) for source in dreamt.sources] if dreamt else []
            console.write_json({"dream": dreamt.text if dreamt else None, "sources": sources})
        elif dreamt:
            console.write(dreamt.text)

    session.run(work())
