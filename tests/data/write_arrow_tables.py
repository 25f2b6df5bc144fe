"""Writes one table as pandas, pyarrow and Polars save it, for tests/cli/parquet_test.cpp.

Usage: write_arrow_tables.py FOLDER
"""

import datetime
import decimal
import os
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.ipc
import pyarrow.parquet as pq

ROWS = 200


def birds():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "ring_id": 2**62 + random.permutation(ROWS),
            "length": np.where(random.random(ROWS) < 0.1, np.nan, random.normal(40, 3, ROWS)),
            "eggs": pd.array([None if count > 4 else count for count in random.poisson(2, ROWS)], dtype="Int8"),
            "price": [decimal.Decimal(int(cents)).scaleb(-2) for cents in random.integers(-500, 500, ROWS)],
            "island": random.choice(["Biscoe", "Dream, north of the long reef", None], ROWS),
            "zone": pd.Categorical(random.choice([10, 20, 30], ROWS)),
            "species": pd.Categorical(random.choice(["Adélie", "Gentoo"], ROWS)),
            "adult": random.random(ROWS) < 0.5,
            "hatched": [datetime.date(2023, 1, 1) + datetime.timedelta(int(n)) for n in random.integers(0, 400, ROWS)],
            "seen": pd.date_range("2024-03-01 00:00:00.25", periods=ROWS, freq="7h", tz="Europe/Paris"),
            "mass": random.normal(4, 1, ROWS),
        }
    )
    # With copies among the rows, the cells decide which are held out. The index is then stored too.
    return frame.iloc[[*range(ROWS), *range(0, ROWS, 9), 3]]


def main():
    os.chdir(sys.argv[1])
    frame = birds()
    frame.to_csv("pandas.csv")
    frame.to_parquet("pandas.parquet", row_group_size=50)
    frame.reset_index(drop=True).to_feather("pandas.feather")
    frame.iloc[:0].to_parquet("empty.parquet")
    frame.set_axis(pd.RangeIndex(100, 100 + 2 * len(frame), 2, name="nest")).to_parquet("range.parquet")

    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    table = table.add_column(1, "tags", pa.array([[{"a": 1, "b": "c"}]] * len(frame)))
    table = table.add_column(4, "photo", pa.array([b"\xff"] * len(frame)))
    pq.write_table(table, "pyarrow.parquet", compression="zstd", data_page_version="2.0", write_page_checksum=True)
    with pyarrow.ipc.new_stream("pyarrow.arrows", table.schema) as stream:
        stream.write_table(table, max_chunksize=33)

    polars = pl.from_arrow(table).with_columns(pl.col("zone").cast(pl.String).cast(pl.Categorical))
    polars.write_parquet("polars.parquet")
    polars.write_ipc("polars.arrow", compat_level=pl.CompatLevel.newest())


if __name__ == "__main__":
    main()
