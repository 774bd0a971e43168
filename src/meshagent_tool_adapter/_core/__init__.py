"""The steps between a result and the model. `adapter.py` shows their order."""
