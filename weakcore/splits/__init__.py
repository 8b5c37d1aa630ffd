"""Groups, time, folds and subsampling: the one place that decides who sees which rows."""
