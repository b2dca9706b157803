"""Child processes for native code, so that a crash there never takes the app with it."""
