"""Whisper: its weights turned into ONNX graphs, and the recognisers that run it."""
