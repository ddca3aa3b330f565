"""Where rows are kept while they are worked on: memory, disk or workers."""
