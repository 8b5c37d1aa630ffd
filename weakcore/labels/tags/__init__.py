"""Tags of which only some were recorded (LCForest)."""
