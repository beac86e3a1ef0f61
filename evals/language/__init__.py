"""How well other people's words are understood, and their secrets removed."""
