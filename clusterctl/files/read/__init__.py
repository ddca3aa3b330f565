"""Reading tables: from files, folders, pipes and stores to batches of cells."""
