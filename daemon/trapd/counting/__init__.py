"""Turns photos into catch, each insect once. Pure: no clock, no files."""
