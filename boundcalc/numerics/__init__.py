"""Numbers of any size, with their errors: intervals, quantiles, quadrature and roots."""
