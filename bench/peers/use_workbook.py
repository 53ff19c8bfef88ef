"""Reads a workbook as pandas does by default, or first makes one of a CSV file.

Usage: use_workbook.py WORKBOOK [CSV]
XlsxWriter makes it, which like Excel puts its texts in a shared table. It prints {"rows": N}.
"""

import json
import sys

import pandas


def use(workbook: str, csv: str | None = None) -> int:
    if csv is None:
        return len(pandas.read_excel(workbook))
    orders = pandas.read_csv(csv, parse_dates=["placed"])
    orders.to_excel(workbook, sheet_name="orders", index=False, engine="xlsxwriter")
    return len(orders)


if __name__ == "__main__":
    print(json.dumps({"rows": use(*sys.argv[1:])}))
