"""The statements, as sympy data. No numerics and no printing."""
