"""Suggestions for a mistyped word."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(typed: str, choices: Iterable[str]) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(typed.lower()[:100], by_lower_case, n=1)
    return f'did you mean "{by_lower_case[close[0]]}"?' if close else None
