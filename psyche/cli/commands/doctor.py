"""`psyche doctor`"""

import typer

from psyche.cli import console, options, running
from psyche.home import Home
from psyche.types.errors import ConfigError


def doctor(
    context: typer.Context, model: options.ModelOption = None, as_json: options.JsonOption = False
) -> None:
    """Check the model, the build, the GPU and the index, and show where everything is kept."""
    from psyche.cli.health_checks import Finding, findings_json, run_checks
    from psyche.config import Settings

    settings_findings = []
    try:
        home, settings = options.configure(context, model)
    except ConfigError as error:
        home, settings = Home.locate(), Settings()
        settings_findings = [Finding("settings", f"{error}\nThe checks below use the defaults.", ok=False)]
    healthy = True

    async def work() -> None:
        nonlocal healthy
        findings = settings_findings + await run_checks(home, settings)
        healthy = all(finding.ok for finding in findings)
        if as_json:
            console.write_json(findings_json(findings))
        else:
            console.write("\n".join(finding.line for finding in findings))

    running.run(work())
    if not healthy:
        raise typer.Exit(1)
