"""The method table. Menus, help, the command line and the common tests all derive from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from explorer.errors import choice
from explorer.model import MAX_VARIABLES


@dataclass(frozen=True, eq=False)
class Method:
    """One entry of the table.

    `solver` is "module:function" within this package, imported on first use. It is called with
    `Moments` or `Patterns` (see `needs`), then `fixed` and the options as keywords, and returns
    an `Estimate` or raises `Declined`. Methods of one `family` share a colour and a section of
    the manual; `variant` tells them apart.
    """

    key: str
    label: str
    family: str
    description: str
    cost: str
    reference: str
    solver: str
    variant: str = ""
    needs: Literal["moments", "patterns"] = "moments"
    couplings: Literal["never", "optional", "required"] = "never"
    options: Mapping[str, Any] = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)
    max_n: int = MAX_VARIABLES
    closed_form: bool = False  # no iteration, so it keeps up with a slider
    consistent: bool = False  # returns the true model from exact statistics

    @property
    def takes(self) -> list[str]:
        """The keywords that `infer` accepts for this method."""
        return [*self.options, *["couplings"] * (self.couplings != "never")]


HIGHEST_ORDER = 8  # of the Plefka series

_KIWATA_2014 = "Kiwata, Phys. Rev. E 89, 062135 (2014)"
_KIWATA_2015 = "Kiwata, Physica A 436, 321 (2015)"

THEORIES = {
    "nmf": (
        "Mean field",
        "First order in J",
        "Kappen and Rodríguez, Neural Comput. 10, 1137 (1998)",
    ),
    "tap": ("TAP", "Second order in J", "Tanaka, Phys. Rev. E 58, 2302 (1998)"),
    "plefka3": ("Plefka 3", "Third order in J", "Georges and Yedidia, J. Phys. A 24, 2173 (1991)"),
    "bethe": ("Bethe", "Exact on trees", "Nguyen and Berg, J. Stat. Mech. P03004 (2012)"),
}
MATCHINGS = {
    "": "no diagonal matching",
    "dm": "Λ matches the diagonal of C⁻¹ (Eq. 34)",
    "adaptive": "Λ matches the diagonal of C (Eq. 13)",
}


def _free_energy(theory: str, matching: str) -> Method:
    name, idea, reference = THEORIES[theory]
    return Method(
        f"{theory}+{matching}" if matching else theory,
        f"{name} + {matching}" if matching else name,
        theory,
        f"{idea}; {MATCHINGS[matching]}.",
        "N³ a round" if theory == "plefka3" else "N³",
        _KIWATA_2014 if matching else reference,
        "matching:solve",
        variant=matching,
        couplings="optional",
        fixed={"theory": theory, "matching": matching},
        closed_form=theory != "plefka3",
    )


def _series(matching: str) -> Method:
    return Method(
        "plefka+dm" if matching else "plefka",
        "Plefka series + dm" if matching else "Plefka series",
        "plefka",
        f"Fields to any order up to {HIGHEST_ORDER}, from given couplings; {MATCHINGS[matching]}.",
        "2^N × order²",
        _KIWATA_2014 if matching else "Plefka, J. Phys. A 15, 1971 (1982)",
        "plefka:solve",
        variant=matching,
        couplings="required",
        options={"order": 4},
        fixed={"matched": bool(matching)},
        max_n=12,
    )


def _conditional(
    key: str, label: str, description: str, reference: str, loss: str, joint: bool, l1: float = 0.0
) -> Method:
    family, _, variant = key.partition("-")
    return Method(
        key,
        label,
        family,
        description,
        "MN² a pass",
        reference,
        "conditional:solve",
        variant=variant,
        needs="patterns",
        options={"l1": l1, "l2": 1.0},
        fixed={"loss": loss, "joint": joint},
        consistent=True,
    )


def _ratio(key: str, label: str, description: str, reference: str) -> Method:
    variant = key.partition("+")[2]
    return Method(
        key,
        label,
        "ratio",
        description,
        "MN³ at most, and N⁶ to solve",
        reference,
        "ratio:solve",
        variant=variant,
        needs="patterns",
        fixed={"step": bool(variant)},
        max_n=40,
        consistent=True,
    )


_PLM = "Aurell and Ekeberg, Phys. Rev. Lett. 108, 090201 (2012)"
_METHODS = [
    *(_free_energy(theory, matching) for theory in THEORIES for matching in MATCHINGS),
    *map(_series, ("", "dm")),
    Method(
        "susp+dm",
        "SusP + dm",
        "susp",
        "Susceptibility propagation; where it converges, it arrives at Bethe + dm.",
        "N³ a round, in time and memory",
        "Yasuda and Tanaka, Phys. Rev. E 87, 012134 (2013)",
        "susceptibility:solve",
        variant="dm",
        max_n=100,
    ),
    Method(
        "independent-pair",
        "Independent pair",
        "independent-pair",
        "Solves each pair as if the other spins were not there.",
        "N²",
        "Roudi, Tyrcha and Hertz, Phys. Rev. E 79, 051915 (2009)",
        "pairwise:independent_pair",
        closed_form=True,
    ),
    Method(
        "sessak-monasson",
        "Sessak–Monasson",
        "sessak-monasson",
        "Small-correlation expansion that sums pairs and loops.",
        "N³",
        "Sessak and Monasson, J. Phys. A 42, 055001 (2009)",
        "pairwise:sessak_monasson",
        closed_form=True,
    ),
    _ratio(
        "ratio",
        "Ratio (reconstructed)",
        "Count ratios of patterns one flip apart; reconstructed from its paper's abstract.",
        _KIWATA_2015,
    ),
    _ratio(
        "ratio+step",
        "Ratio + step",
        "Count ratios, then one linear solve that also uses patterns with no partner.",
        f"Our addition to {_KIWATA_2015}",
    ),
    _conditional("plm", "PLM", "Pseudo-likelihood, with one symmetric J.", _PLM, "logistic", True),
    _conditional(
        "plm-nodewise",
        "PLM node-wise",
        "One logistic regression per spin, then J_ij averaged with J_ji.",
        _PLM,
        "logistic",
        False,
    ),
    _conditional(
        "mpf",
        "MPF",
        "Minimum probability flow out of the observed patterns.",
        "Sohl-Dickstein, Battaglino and DeWeese, Phys. Rev. Lett. 107, 220601 (2011)",
        "exponential",
        True,
    ),
    _conditional(
        "rise",
        "RISE",
        "Interaction screening with an l1 penalty, for sparse graphs.",
        "Vuffray, Misra, Lokhov and Chertkov, NeurIPS 29 (2016)",
        "exponential",
        False,
        l1=0.4,
    ),
    _conditional(
        "logrise",
        "logRISE",
        "The logarithm of RISE's objective, which needs fewer samples when cold.",
        "Lokhov, Vuffray, Misra and Chertkov, Sci. Adv. 4, e1700791 (2018)",
        "log-exponential",
        False,
        l1=0.8,
    ),
    Method(
        "elasso",
        "eLasso",
        "elasso",
        "Node-wise lasso with its penalty chosen by EBIC, as in IsingFit.",
        "MN² a pass, for up to 100 penalties",
        "van Borkulo et al., Sci. Rep. 4, 5918 (2014)",
        "elasso:solve",
        needs="patterns",
        max_n=200,
        consistent=True,
    ),
    Method(
        "mle",
        "Maximum likelihood",
        "mle",
        "Exact Boltzmann learning: the model's moments equal the data's.",
        "2^N a step",
        "Ackley, Hinton and Sejnowski, Cogn. Sci. 9, 147 (1985)",
        "likelihood:solve",
        options={"l2": 1.0},
        max_n=30,
        consistent=True,
    ),
]

TABLE = {method.key: method for method in _METHODS}
METHODS = {method.key: method.description for method in _METHODS}


def lookup(key: str) -> Method:
    return TABLE[choice("method", key, TABLE)]
