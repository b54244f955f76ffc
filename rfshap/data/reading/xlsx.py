"""What calamine does not tell about a sheet of an .xlsx workbook."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from xml.etree import ElementTree

SPAN = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
ERROR_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]*)')


def spanned_cells(data: bytes, sheet: str) -> int:
    corner = SPAN.search(_sheet_xml(data, sheet, 4096))
    return _column_number(corner[1]) * int(corner[2]) if corner else 0


def error_cells(data: bytes, sheet: str) -> dict[tuple[int, int], str]:
    """Cells such as #N/A, which calamine gives as empty, by row and column from 0."""
    xml = _sheet_xml(data, sheet)
    found = ERROR_CELL.findall(xml) if b't="e"' in xml else []
    return {(int(row) - 1, _column_number(letters) - 1): text.decode() for letters, row, text in found}


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_xml(data: bytes, sheet: str, size: int = -1) -> bytes:
    """Empty for other kinds of workbook."""
    if not data.startswith(b"PK") or "xl/workbook.xml" not in (archive := zipfile.ZipFile(io.BytesIO(data))).namelist():
        return b""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = {
        link for entry in sheets if entry.get("name") == sheet for key, link in entry.items() if key.endswith("}id")
    }
    for relation in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels")):
        if relation.get("Id") in links:
            return archive.open(str(PurePosixPath("/xl", relation.get("Target", "")))[1:]).read(size)
    return b""
