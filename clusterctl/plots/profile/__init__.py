"""Pictures of a profile."""

from clusterctl.plots.profile.columns import heat_map, ranges, summary
from clusterctl.plots.profile.dots import rows

__all__ = ["heat_map", "ranges", "rows", "summary"]
