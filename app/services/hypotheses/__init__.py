"""Adding, finding, describing and reviewing hypotheses."""
