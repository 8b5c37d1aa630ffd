"""What a run file holds: plain records, one file an area, apart from the classes that the engine computes with."""
