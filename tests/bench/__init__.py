"""The benchmark: `up` and `preview` in the lab, with the delays of a real cloud."""
