"""Counts and summaries in words, for the log and the terminal alike."""

from collections.abc import Mapping

from trapd.mqtt.messages import Summary


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "none"


def describe_summary(summary: Summary) -> str:
    if summary.present is None or summary.new is None or summary.undated is None:
        return f"unusable ({summary.quality})"
    parts = [f"card {summary.card}", f"new: {describe_counts(summary.new)}"]
    if any(summary.undated.values()):
        parts.append(f"already there: {describe_counts(summary.undated)}")
    if summary.adjustments:
        parts.append(f"earlier photos: {sum(change.count for change in summary.adjustments):+d}")
    return "; ".join([*parts, f"present: {describe_counts(summary.present)}"])
