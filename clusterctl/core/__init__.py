"""The mathematics: arrays in, values out. No paths and no printing."""
