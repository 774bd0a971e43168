"""What every other package builds on: plain types, measures, workers and the API's dicts."""
