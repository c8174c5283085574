"""The inverse Ising problem: from what binary variables did to the couplings and fields."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, so a script pays only
# for the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
