"""The farm server: stores every trap's summaries exactly once, and watches over the traps."""
