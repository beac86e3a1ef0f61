import pytest


def known_miss(*case):
    """A case that today's weights read wrongly. It is kept so that the next training is judged on it."""
    return pytest.param(*case, marks=pytest.mark.xfail(reason="the analyser misreads it"))
