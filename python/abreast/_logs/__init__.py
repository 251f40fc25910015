"""HDF5 logs of rollouts. docs/visualisation.md describes the format."""

FORMAT = "abreast log"
VERSION = 1
