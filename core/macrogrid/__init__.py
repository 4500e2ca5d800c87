"""Race forecasting methods through history, without look-ahead.

The public names are listed in `__init__.pyi`, and load on first use so that start-up is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
