"""Hypotheses: their terms, reviews, standing and notices."""
