"""Which variables drive a plant's KPI, and how sure that is."""
