"""The search players' kernels. Each starts from a view's record, which hides the unseen cards."""

COMPILED_AS = "the search players"
