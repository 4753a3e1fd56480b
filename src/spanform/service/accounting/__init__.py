"""The front process's ledger, and the metrics of calls, tokens and cost that follow from it."""
