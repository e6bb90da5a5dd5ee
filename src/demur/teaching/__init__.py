"""Fitting a judge to one product, from the labels on its runs."""
