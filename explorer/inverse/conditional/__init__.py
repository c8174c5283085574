"""Methods that predict each spin from the others: PLM, MPF, RISE and logRISE on one solver.

`estimate` turns options into an `objective` on the `design`, and the result into a status. `solver`
and `newton` steer a `descent`, whose steps minimise a `quadratic` model built on a `curvature`.
"""

from explorer.inverse.conditional.estimate import solve

__all__ = ["solve"]
