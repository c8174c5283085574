"""The tab for a visitor's own data: from a file to a network that can be trusted."""

import lazy_loader

# Workers import this package for its jobs, and should not have to load Panel.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"tab": ["build"]})
