"""Small files that would take all memory or time if they were believed."""

import gzip
import io
import tarfile
import zipfile
from compression import zstd

import pyarrow
import pyarrow.parquet
import xlsxwriter

MB = 10**6
DEEP = 200_000


def packed(piece, times, head=b""):
    """Gzip members may follow each other, so one is packed and then repeated."""
    return gzip.compress(head) + gzip.compress(piece, 9) * times


def zst(piece, times):
    return zstd.compress(piece) * times


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, pieces in members.items():
            with archive.open(name, "w") as member:
                for piece in pieces:
                    member.write(piece)
    return file.getvalue()


def tarred(name, content):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo(name)).size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def workbook(text, times):
    """Its cells all refer to one stored text."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet().write(0, 0, "text")
    with zipfile.ZipFile(file) as archive:
        members = {name: [archive.read(name)] for name in archive.namelist()}
    header = b'<worksheet><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>text</t></is></c></row>'
    members["xl/worksheets/sheet1.xml"] = [
        header,
        b'<row><c t="s"><v>0</v></c></row>' * times,
        b"</sheetData></worksheet>",
    ]
    members["xl/sharedStrings.xml"] = [f"<sst><si><t>{text}</t></si></sst>".encode()]
    return zipped(members)


def repeating_sheet(rows, columns):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="float" office:value="1"/>'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    content = f'<office:document-content><table:table table:name="a">{row}</table:table></office:document-content>'
    kind = b"application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": [kind], "META-INF/manifest.xml": [b"<a/>"], "content.xml": [content.encode()]})


def parquet(text, times):
    column = pyarrow.DictionaryArray.from_arrays([0] * times, [text])
    pyarrow.parquet.write_table(
        pyarrow.table({"text": column}), file := io.BytesIO(), compression="zstd", store_schema=False
    )
    return file.getvalue()


def aliases():
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    return f"a0: &a0 [x]\n{levels}models: {{m: {{learner: *a12}}}}\nanswers: *a12".encode()
