"""A frame with a column of every type that pandas has without pyarrow. Most have gaps."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd

ROWS = 120


def every_type():
    """The frame, a target, and what each column must become."""
    generator = np.random.default_rng(0)

    def gappy(values, dtype=None):
        return pd.Series(values, dtype=dtype).mask(generator.random(ROWS) < 0.1)

    def whole(count):
        return generator.integers(0, count, ROWS)

    def moments():
        return gappy(pd.Timestamp("2024-01-01") + pd.to_timedelta(whole(400 * 86_400), unit="s"))

    words = np.array(["red", "green", "a colour with a long name", "blå"])
    numbers = {
        "float": gappy(generator.normal(size=ROWS)),
        "float32": gappy(whole(64) / 8, "float32"),
        "int8": pd.Series(whole(50), dtype="int8"),
        "uint64": pd.Series(whole(50), dtype="uint64"),
        "nullable_int": gappy(whole(50), "Int64"),
        "nullable_float": gappy(generator.normal(size=ROWS), "Float64"),
        "object_numbers": gappy(generator.normal(size=ROWS), object),
        "decimal": gappy([Decimal(int(cents)) / 100 for cents in whole(1000)]),
        "sparse": pd.Series(pd.arrays.SparseArray(whole(3) * 1.5, fill_value=0.0)),
        "duration": gappy(pd.to_timedelta(whole(5000), unit="ms")),
    }
    categories = {
        "bool": pd.Series(whole(2) == 1),
        "nullable_bool": gappy(whole(2) == 1, "boolean"),
        "object_texts": gappy(words[whole(4)], object),
        "string": gappy(words[whole(4)], "string[python]"),
        "text_category": gappy(words[whole(4)], "category"),
        "int_category": gappy(10 * whole(4), "category"),
        "cut": pd.cut(gappy(generator.uniform(0, 3, ROWS)), [0, 1, 2, 3]),
    }
    dates = {
        **{f"time_{unit}": moments().dt.as_unit(unit) for unit in ("s", "ms", "us", "ns")},
        "zoned": moments().dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo"),
        "offset": moments().dt.tz_localize(datetime.timezone(-datetime.timedelta(hours=3, minutes=30))),
        "dateutil": moments().dt.tz_localize("UTC").dt.tz_convert("dateutil/America/New_York"),
        "date_objects": moments().dt.date,
        "datetime_objects": moments().astype(object),
        "period": moments().dt.to_period("M"),
    }
    kinds = (
        dict.fromkeys(numbers, "a number") | dict.fromkeys(categories, "categories") | dict.fromkeys(dates, "a date")
    )
    frame = pd.DataFrame(numbers | categories | dates)
    return frame, pd.Series(generator.normal(frame["int8"]), name="target"), kinds
