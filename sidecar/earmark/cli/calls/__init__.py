"""Commands that attach to calls or play them: the demos, the microphone, and each host's bridge."""
