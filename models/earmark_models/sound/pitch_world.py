"""Pitch and aperiodicity by WORLD (Morise and others, 2016), for audio that has its fundamental.

pyworld holds the GIL, so each call is given about a millisecond of work.
"""

import logging
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

import numpy as np

from earmark_models.sound.audio import RATE, Samples
from earmark_models.sound.pitch_candidates import HIGHEST_HZ, LOWEST_HZ, STEP_MS

THINNING = 8  # DIO looks only below 1 kHz
_SPECTRUM_SIZE, _AT_3_KHZ = 16, 3  # at 16 kHz, D4C measures that one band and interpolates the rest


@cache
def pyworld() -> ModuleType | None:
    """Its compiled module alone, since the package imports `pkg_resources`, which new environments lack."""
    package = find_spec("pyworld")
    spec = package and PathFinder.find_spec("pyworld.pyworld", package.submodule_search_locations or [])
    if not (spec and spec.loader):
        return None
    try:
        spec.loader.exec_module(module := module_from_spec(spec))
    except (ImportError, ValueError) as error:  # it was built for another numpy, say
        logging.getLogger(__name__).warning("pyworld does not load, so pitch is tracked without it: %s", error)
        return None
    return module


def world_pitch(world: ModuleType, audio: Samples) -> np.ndarray:
    """Hz at the middle of each step, and 0 where there is no voice."""
    wave = audio.astype(float)
    # At a whole step apart, DIO takes a moving pitch for noise.
    hz, seconds = world.dio(wave, RATE, LOWEST_HZ, HIGHEST_HZ, frame_period=STEP_MS / 2, speed=THINNING)
    return np.asarray(world.stonemask(wave, hz[1::2].copy(), seconds[1::2].copy(), RATE))


def aperiodicity_db(world: ModuleType, audio: Samples, hz: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Of those voiced steps: how much of the sound near 3 kHz is breath, where 0 is all of it."""
    seconds = (steps + 0.5) * STEP_MS / 1000
    shares = world.d4c(audio.astype(float), hz[steps].astype(float), seconds, RATE, 0.0, _SPECTRUM_SIZE)
    return np.asarray(20 * np.log10(shares[:, _AT_3_KHZ]))
