"""How a run's headline score and its interval have moved as the answers came."""

from itertools import islice

from msgspec import structs

from weakcore.evaluation.intervals import Estimate
from weakcore.runs.run import Run

MILESTONES = (10, 20, 30, 50, 75, 100, 150, 200, 300, 400, 600, 1000)
"""Numbers of answers. They thin out as the interval does, and each takes a tenth of a second to work out."""


class Progress:
    """The scores of one run. Those that it has had are kept, and any milestone before them is worked out once."""

    def __init__(self) -> None:
        self._scores: dict[tuple[object, ...], Estimate] = {}

    def up_to(self, run: Run) -> dict[int, Estimate]:
        """By the number of answers, from none to all of the run's."""
        given = tuple(run.answers.items())
        self._scores = {start: score for start, score in self._scores.items() if start == given[: len(start)]}
        self._scores[given] = run.fit.evaluation.score
        for n_answers in (0, *MILESTONES):
            if given[:n_answers] not in self._scores:
                self._scores[given[:n_answers]] = _score_after(run, n_answers)
        return dict(sorted((len(start), score) for start, score in self._scores.items()))


def _score_after(run: Run, n_answers: int) -> Estimate:
    """Without the model of the true labels alone, which has learned from later answers."""
    answers = dict(islice(run.answers.items(), n_answers))
    return structs.replace(run.as_trained, answers=answers, second=None).update.evaluation.score
