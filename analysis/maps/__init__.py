"""Tables, reports and exports from a result of `map`, and the summary of `fit`."""
