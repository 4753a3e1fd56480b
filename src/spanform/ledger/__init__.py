"""The only place that looks at several spans: whose tokens count, at what price, and on whose account."""
