"""How the screen and the commands reach a mind."""
