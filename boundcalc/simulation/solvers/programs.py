from boundcalc.solvers.programs import Indices as Indices
