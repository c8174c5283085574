"""Methods that predict each spin from the others: PLM, MPF, RISE and logRISE on one solver."""

from explorer.inverse.conditional.estimate import solve

__all__ = ["solve"]
