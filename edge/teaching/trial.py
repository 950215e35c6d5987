"""Runs a model on labelled windows, as the loop would, to see what it names and what it flags."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from owcl.features.parts import feature_table
from owcl.model.examples import Example
from owcl.model.window import EncodedWindow
from owcl.recognition.recogniser import Recogniser, Verdict


@dataclass
class ClipTrial:
    label: str
    verdicts: list[Verdict] = field(default_factory=list)
    windows: list[EncodedWindow] = field(default_factory=list)

    @property
    def answers(self) -> Counter[str | None]:
        """How many windows got each name. None stands for those that were flagged."""
        return Counter(None if verdict.novel else verdict.label for verdict in self.verdicts)

    @property
    def share_right(self) -> float:
        return self.answers[self.label] / len(self.verdicts)

    @property
    def mistake(self) -> str | None:
        """The commonest wrong answer."""
        return next(answer for answer, _ in self.answers.most_common() if answer != self.label)


Trial = dict[str, ClipTrial]  # by the clip's name


def run_trial(recogniser: Recogniser, examples: Iterable[Example]) -> Trial:
    examples, trial = list(examples), Trial()
    verdicts = recogniser.judge_all([example.window for example in examples])
    for example, verdict in zip(examples, verdicts, strict=True):
        clip = trial.setdefault(example.clip, ClipTrial(example.label))
        clip.verdicts.append(verdict)
        clip.windows.append(example.window)
    return trial


def distances_between(clips: Sequence[ClipTrial]) -> np.ndarray | None:
    """[clips, clips]: the mean squared distance between their windows. None if they share no sensor."""
    table = feature_table([window for clip in clips for window in clip.windows])
    if not (shared := [vectors for present, vectors in table.values() if present.all()]):
        return None
    rows = np.split(np.hstack(shared), np.cumsum([len(clip.windows) for clip in clips[:-1]]))
    means = np.array([own.mean(axis=0) for own in rows])
    mean_squares = np.array([np.square(own).sum(axis=1).mean() for own in rows])
    return np.add.outer(mean_squares, mean_squares) - 2 * means @ means.T
