"""Which counterfactuals to draw and keep."""
