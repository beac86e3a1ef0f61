"""What works on audio: framing, voice detection, pitch and speech recognition."""
