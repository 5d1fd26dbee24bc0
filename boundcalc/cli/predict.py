"""`predict`."""

from boundcalc.cli.options import Output
from boundcalc.cli.problem_options import ProblemOptions
from boundcalc.cli.running import progress_bar


def predict(stated: ProblemOptions, output: Output) -> None:
    """What will the risk be? A prediction, and no guarantee."""
    from boundcalc.analysis import prediction

    with progress_bar() as progress:
        predicted = prediction.predict(stated.problem(), progress=progress)
    output.emit(predicted)
