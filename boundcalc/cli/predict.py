"""`predict`."""

from boundcalc.cli.options import Output
from boundcalc.cli.problem_options import ProblemOptions


def predict(stated: ProblemOptions, output: Output) -> None:
    """What will the risk be? A prediction, and no guarantee."""
    from boundcalc.analysis import prediction

    output.emit(prediction.predict(stated.problem()))
