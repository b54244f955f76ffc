"""Preparing a table by a recipe, and finding what needs preparing."""

from rfshap.data.preparing.applying import Prepared, prepare
from rfshap.data.preparing.findings import Finding, find_problems
from rfshap.data.preparing.formulas import quote_tag
from rfshap.data.preparing.recipe import Recipe
from rfshap.data.preparing.steps import (
    OPERATORS,
    ROLES,
    Average,
    BlankFrozen,
    BlankPeriod,
    BlankZeros,
    Calculate,
    Condition,
    JoinLab,
    Label,
    PerAssay,
    Period,
    SetRole,
    Step,
    Tags,
    ValidRange,
)
from rfshap.data.preparing.wildcards import match_tags

__all__ = [
    "OPERATORS",
    "ROLES",
    "Average",
    "BlankFrozen",
    "BlankPeriod",
    "BlankZeros",
    "Calculate",
    "Condition",
    "Finding",
    "JoinLab",
    "Label",
    "PerAssay",
    "Period",
    "Prepared",
    "Recipe",
    "SetRole",
    "Step",
    "Tags",
    "ValidRange",
    "find_problems",
    "match_tags",
    "prepare",
    "quote_tag",
]
