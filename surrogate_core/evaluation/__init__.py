"""Judge held-out scores: arrays in, intervals and tables out. Nothing here fits a model."""
