"""Neural networks: tensors in, tensors out. Shapes: B batch, S source, T target, V vocabulary."""
