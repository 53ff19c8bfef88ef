"""Makes workbooks in the current folder as openpyxl and XlsxWriter do, and checks and edits the out.xlsx there."""

from datetime import date, datetime, time, timedelta

import openpyxl
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

# Each column's name, value and number format.
COLUMNS = [
    ("team", "red", "General"),
    ("name", "Zoë <&>", "General"),
    ("code", "007", "@"),
    ("zip", 501, "00000"),
    ("share", 0.15, "0%"),
    ("ok", True, "General"),
    ("born", date(1990, 4, 23), "dd.mm.yyyy"),
    ("at", datetime(2025, 3, 14, 14, 5, 6, 500_000), "yyyy-mm-dd h:mm"),
    ("wakes", time(6, 30), "h:mm AM/PM"),
    ("took", timedelta(hours=36, minutes=30), "[h]:mm"),
]
HEADER = ["id", *(name for name, _, _ in COLUMNS)]


def by_openpyxl(name: str, second_id: object = 2, **settings: object) -> None:
    book = openpyxl.Workbook()
    for setting, value in settings.items():
        setattr(book, setting, value)
    sheet = book.active
    sheet.title = "people"
    for row in [["Members"], [], HEADER]:
        sheet.append(row)
    for row, key in [(4, 1), (5, second_id)]:
        sheet.cell(row, 1, key)
        for column, (_, value, code) in enumerate(COLUMNS, 2):
            sheet.cell(row, column, value).number_format = code
    sheet.merge_cells("A1:K1")
    sheet.merge_cells("B4:B5")
    lists = book.create_sheet("lists")
    lists.append(["x"])
    lists.sheet_state = "veryHidden"
    book.create_sheet("empty")
    book.save(f"{name}.xlsx")


def by_xlsxwriter(name: str, second_id: int = 2, **options: bool) -> None:
    with xlsxwriter.Workbook(f"{name}.xlsx", options) as book:
        sheet = book.add_worksheet("people")
        sheet.merge_range("B1:F1", "Members")
        sheet.write_row("B3", HEADER)
        for row, key in [(3, 1), (4, second_id)]:
            sheet.write_formula(row, 1, "=ROW()-3", None, key if second_id else 0)  # 0 is its own default
            for column, (_, value, code) in enumerate(COLUMNS, 2):
                sheet.write(row, column, value, book.add_format({"num_format": code}))
            sheet.write_rich_string(row, 3, "Zoë ", book.add_format({"bold": True}), "<&>")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=people!$B$4:$B$5"})
        book.add_chartsheet().set_chart(chart)


def check_and_edit() -> None:
    noon = datetime(2025, 3, 14, 12, 0, 0, 500_000)
    for read_only in (True, False):
        book = openpyxl.load_workbook("out.xlsx", read_only=read_only)
        assert book.sheetnames == ["P"]
        _, cells = book["P"].rows
        values = [cell.value for cell in cells]
        assert values == [1, "=1+1", "007", datetime(2025, 3, 14), noon, noon.time(), 0.1, True, " a\r\nb"], values
        assert cells[1].data_type == "s"
    book["P"].append([2, "new"])
    book.save("edited.xlsx")


by_openpyxl("openpyxl")
by_openpyxl("openpyxl-1904", epoch=CALENDAR_MAC_1904)
by_openpyxl("openpyxl-iso", iso_dates=True)
by_openpyxl("openpyxl-formula", "=A4+1")
by_xlsxwriter("xlsxwriter")
by_xlsxwriter("xlsxwriter-1904", date_1904=True)
by_xlsxwriter("xlsxwriter-streamed", constant_memory=True)
by_xlsxwriter("xlsxwriter-formula", 0)
check_and_edit()
