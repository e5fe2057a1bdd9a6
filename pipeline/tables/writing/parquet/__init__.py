"""Parquet output. Each worker encodes its own row group, and nothing outside this folder knows."""

from pipeline.tables.writing.parquet.sink import ParquetSink

__all__ = ["ParquetSink"]
