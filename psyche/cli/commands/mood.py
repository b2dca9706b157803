"""`psyche mood ...`"""

from contextlib import aclosing
from dataclasses import asdict
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.phrases import mood_sentence
from psyche.types.feelings import Appraisal

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def mood(context: typer.Context, as_json: options.JsonOption = False) -> None:
    """Print Psyche's mood, and its cause."""

    async def work(client: Client) -> None:
        now = await client.mood.now()
        valence, arousal = round(now.mood.valence, 3), round(now.mood.arousal, 3)
        if as_json:
            console.write_json(
                {"valence": valence, "arousal": arousal, "word": now.mood.word, "cause": now.cause}
            )
        else:
            console.write(f"{mood_sentence(now)} Valence {valence:+.2f}, arousal {arousal:+.2f}.")

    if not context.invoked_subcommand:
        running.with_mind(context, work)


@app.command()
def appraise(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="The text, or - to read one text a line.")],
    as_json: options.JsonOption = False,
) -> None:
    """Read the emotion in a text. Nothing is stored."""

    async def work(client: Client) -> None:
        await client.mood.now()  # With moods off, this fails before the wait for the index.
        await running.wait_for_index(client, even_if_empty=True)
        async for line in console.argument_or_input_lines(text):
            appraisal = await client.mood.appraise(line)
            if as_json or (context.parent and context.parent.params["as_json"]):
                console.write_json(console.appraisal_json(appraisal))
            else:
                console.write(_appraisal_line(appraisal))

    running.with_mind(context, work)


@app.command()
def calibrate(context: typer.Context, model: options.ModelOption = None) -> None:
    """Find out how to steer the model with the mood. It takes minutes."""
    _, settings = options.configure(context, model)

    async def work() -> None:
        async with running.with_model(context, model) as client:
            console.inform("Comparing glad and glum replies, then trying ever stronger steering.")
            strength = 0.0
            async with aclosing(client.mood.calibrate()) as trials:
                async for trial in trials:
                    verdict = "coherent" if trial.coherent else "too strong"
                    console.inform(
                        f"Strength {trial.strength:.2f}: perplexity ×{trial.perplexity_ratio:.2f}, {verdict}"
                    )
                    if trial.coherent:
                        strength = trial.strength
        advice = "" if settings.mood.steering else " Set `mood.steering` to true to use it."
        console.write(f"Calibrated at strength {strength:.2f}.{advice}")

    running.run(work())


def _appraisal_line(appraisal: Appraisal) -> str:
    numbers = (
        f"{name.replace('_', '-')} {score:.2f}"
        for name, score in asdict(appraisal).items()
        if isinstance(score, float)
    )
    salience = f"{appraisal.tier} salience {appraisal.salience:.2f}"
    return f"{appraisal.primary}, then {appraisal.secondary}: {', '.join(numbers)}; {salience}"
