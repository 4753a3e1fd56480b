"""The running service: receivers, workers, exporters, and what keeps data safe between them."""
