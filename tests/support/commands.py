"""The real `psyche`, run as a script would run it."""

import json
import os
import subprocess
import sys


def psyche(*arguments, stdin=b"", environment=None, **settings):
    """Settings are given as section__key=value."""
    variables = {f"PSYCHE_{key.upper()}": str(value) for key, value in settings.items()}
    done = subprocess.run(
        [sys.executable, "-m", "psyche", *map(str, arguments)],
        input=stdin,
        env=os.environ | variables | (environment or {}),
        capture_output=True,
        timeout=600,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def psyche_json(*arguments, **options):
    done = psyche(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
