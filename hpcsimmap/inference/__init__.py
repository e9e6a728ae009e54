"""From a tree and a trait to likelihoods, fits, rates and maps."""
