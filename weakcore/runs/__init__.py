"""From a table and a spec to a run, with curves and progress."""
