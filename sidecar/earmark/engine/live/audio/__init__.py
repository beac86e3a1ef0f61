"""A live call's sound: voice detection, recognition and prosody."""
