"""The real recogniser on audio that stops in mid-sentence, as a piece of a long turn does."""

import re

import numpy as np
import pytest

from earmark_models.cache import default_cache_dir, whisper_folder
from earmark_models.sound.audio import RATE
from earmark_models.sound.speech import Utterance
from earmark_models.sound.whisper import WhisperRecogniser
from support.sidecar import SPEECH_MODEL
from support.speech import clip, words


@pytest.fixture(scope="module")
def recogniser():
    return WhisperRecogniser(whisper_folder(SPEECH_MODEL, default_cache_dir()), threads=1)


@pytest.mark.parametrize(
    ("cut_at_s", "last_words"), [(7.125, "farm beside"), (7.75, "beside the river"), (8.0, "beside the river and")]
)
def test_a_sentence_that_was_cut_off_gets_no_invented_ending(recogniser, cut_at_s, last_words):
    audio = clip("story", RATE)[int((cut_at_s - 7) * RATE) : int(cut_at_s * RATE)].astype(np.float32) / 2**15
    text = recogniser.transcribe(Utterance(audio, "en", interrupted=True)).text
    assert re.search(rf"{last_words}( \w+)?$", words(text))  # the cut may fall inside one more word
