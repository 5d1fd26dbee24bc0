from boundcalc.solvers.interpolators import least_norm as least_norm
