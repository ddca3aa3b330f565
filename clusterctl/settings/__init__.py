"""Every option, once, as a field of a frozen dataclass. Standard library only."""
