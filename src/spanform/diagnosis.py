"""Saying what went wrong without saying what a user sent."""

import traceback
from pathlib import Path


def describe(error: BaseException) -> str:
    """An unexpected error's type and place. Its message may quote a prompt or a secret."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return type(error).__name__ + place
