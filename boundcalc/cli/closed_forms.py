"""`formula`."""

from typing import Annotated

from boundcalc.cli.options import Output, option
from boundcalc.cli.problem_options import ProblemOptions


def formula(
    stated: ProblemOptions,
    output: Output,
    theorem: Annotated[
        list[str] | None, option("--theorem", "ID", "One of the paper's. Default theorem-5.")
    ] = None,
    timeout: Annotated[str, option("--timeout", "X", "Seconds. Default 20.")] = "20",
) -> None:
    """A result in closed form, with n and unset parameters left free."""
    from boundcalc.asymptotic.worker import Worker, importing

    # The worker loads sympy while this process does.
    with Worker() as worker:
        with importing():
            from boundcalc.asymptotic.closed_forms.family import derive_family

            problem = stated.problem()
        result = derive_family(worker, problem, ",".join(theorem or ["theorem-5"]), timeout=timeout)
    output.emit(result)
