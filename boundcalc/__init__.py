"""Bounds on interpolators in Gaussian linear regression.

>>> import boundcalc
>>> boundcalc.evaluate(boundcalc.problem(norm="l1"))["theorem-5"].status
'holds'

The public names are listed in `__init__.pyi`, where type checkers read them. They are loaded on
first use, so that the command line starts quickly.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
