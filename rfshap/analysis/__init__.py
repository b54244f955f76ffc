"""From a table and a question to a result. `pipeline.py` shows the whole way."""
