"""Loading what pages need when the server starts, so that the first visitor does not wait for it."""

import pkgutil
from importlib import import_module

import plotly.graph_objects as go

from rfshap import ui
from rfshap.charts.style import figure


def preload() -> None:
    for module in pkgutil.iter_modules(ui.__path__, "rfshap.ui."):
        import_module(module.name)
    figure(100, go.Bar(), go.Box(), go.Scatter(), go.Heatmap()).to_json()
