"""Why the model scores as it does. Cells are changed and the whole model is asked again, so no learner is special."""
