"""Labelled photographs, and the training crops that are cut from them."""
