"""What every agent is built from: the seat, kernels, numerics and names."""
