"""Pure functions from results and tables to Plotly figures."""
