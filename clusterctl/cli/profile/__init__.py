"""The work of `clusterctl profile`: reading a labelled table, and the forms of its report."""
