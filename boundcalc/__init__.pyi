from .analysis.causes import Hypothesis as Hypothesis
from .analysis.evaluation import Evaluation as Evaluation, evaluate as evaluate
from .analysis.prediction import Prediction as Prediction, predict as predict
from .analysis.results import Result as Result
from .analysis.solution import Solution as Solution, solve as solve
from .analysis.widths import Widths as Widths, width as width
from .asymptotic.closed_forms.family import Formula as Formula, formula as formula
from .asymptotic.family import Asymptotics as Asymptotics, asymptotics as asymptotics
from .errors import (
    BoundcalcError as BoundcalcError,
    ComputationError as ComputationError,
    InputError as InputError,
    InputWarning as InputWarning,
)
from .geometry.abilities import DefaultProblem as DefaultProblem, Orders as Orders, Solver as Solver
from .geometry.base import (
    Body as Body,
    DiagonalGeometry as DiagonalGeometry,
    Geometry as Geometry,
    Norm as Norm,
)
from .geometry.norms.custom import CustomNorm as CustomNorm, CustomSet as CustomSet
from .geometry.norms.registry import register_norm as register_norm
from .held_out.measurement import HeldOut as HeldOut
from .inputs.problems import problem as problem
from .inputs.recipes import (
    Recipe as Recipe,
    list_recipes as list_recipes,
    load_recipe as load_recipe,
)
from .model.estimator import Estimator as Estimator
from .model.problem import Problem as Problem
from .numerics.measured import Measured as Measured
from .report.plots import plot as plot
from .simulation.results import Simulation as Simulation
from .simulation.simulate import simulate as simulate
from .studies.phases import PhaseDiagram as PhaseDiagram, phase_diagram as phase_diagram
from .studies.results import Comparison as Comparison, Sweep as Sweep
from .studies.sweep import sweep as sweep
from .theorems.catalog import show as show, theorem as theorem
from .theorems.claims import Theorem as Theorem

__version__: str
