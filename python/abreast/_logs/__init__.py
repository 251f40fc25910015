"""HDF5 logs of rollouts. docs/seeing.md describes the format."""

FORMAT = "abreast log"
VERSION = 1
