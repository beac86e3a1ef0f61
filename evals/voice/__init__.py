"""How well pitch, fillers, stances and engrams are read from speech."""
