"""Reads the tensors in a CTranslate2 `model.bin`, for which CTranslate2 itself has no function."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from ml_dtypes import bfloat16

TYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, bfloat16)
VERSIONS = (4, 5, 6)


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """By name, as float32."""
    tensors = {}
    with path.open("rb") as file:
        if _number(file, "I") not in VERSIONS or _name(file) != "WhisperSpec":
            raise ValueError(f"{path.name} is not a Whisper model in a known version of CTranslate2's format")
        _number(file, "I")  # the spec's revision
        for _ in range(_number(file, "I")):
            name, shape = _name(file), [_number(file, "I") for _ in range(_number(file, "B"))]
            kind = TYPES[_number(file, "B")]
            tensors[name] = np.frombuffer(file.read(_number(file, "I")), kind).reshape(shape).astype(np.float32)
        aliases = [(_name(file), _name(file)) for _ in range(_number(file, "I"))]
    for name in [name for name in tensors if f"{name}_scale" in tensors]:
        scale = tensors.pop(f"{name}_scale")
        tensors[name] = tensors[name] / scale.reshape(-1, *[1] * (tensors[name].ndim - 1))
    return tensors | {alias: tensors[name] for alias, name in aliases if name in tensors}


def _number(file: BinaryIO, code: str) -> Any:
    return struct.unpack(f"<{code}", file.read(struct.calcsize(code)))[0]


def _name(file: BinaryIO) -> str:
    return file.read(_number(file, "H"))[:-1].decode()
