"""Small files of each format, and what reading them gives."""

import io
import zipfile

from fourgot.documents.writing import to_markdown
from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download, type_by_name

FONTS = {"F": "Helvetica", "B": "Helvetica-Bold", "M": "Courier"}
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def document_of(body, name="file"):
    body = body.encode() if isinstance(body, str) else body
    return extract(Download("", type_by_name(name) or "text/plain", None, body)).document


def markdown_of(body, name="file"):
    return to_markdown(document_of(body, name).blocks, links=True)


def zip_of(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def relationships(**targets):
    external = 'TargetMode="External"'
    each = (f'<Relationship Id="{i}" Target="{to}" {external * ("//" in to)}/>' for i, to in targets.items())
    return f"<Relationships>{''.join(each)}</Relationships>"


def word_file(body, **parts):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<document xmlns="{space}" xmlns:r="{RELATIONSHIPS}"><body>{body}</body></document>'
    others = {f"word/{name}.xml": f"<{name}>{xml}</{name}>" for name, xml in parts.items()}
    links = {"word/_rels/document.xml.rels": relationships(link="https://example.org/terms")}
    return zip_of({"word/document.xml": document} | others | links)


def opendocument(kind, body, styles=""):
    spaces = " ".join(f'xmlns:{each}="urn:{each}"' for each in ("office", "table", "text"))
    return zip_of(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<content {spaces}>{styles}<office:body>{body}</office:body></content>",
        }
    )


def excel_file(rows, merged=(), name="Costs"):
    def cell(at, value):
        if isinstance(value, str):
            return f'<c r="{at}" t="inlineStr"><is><t>{value}</t></is></c>' if value else ""
        return f'<c r="{at}"><v>{value}</v></c>'

    data = "".join(
        f'<row r="{y}">' + "".join(cell(f"{chr(65 + x)}{y}", value) for x, value in enumerate(row)) + "</row>"
        for y, row in enumerate(rows, 1)
    )
    merges = "".join(f'<mergeCell ref="{each}"/>' for each in merged)
    sheets = f'<sheets><sheet name="{name}" sheetId="1" r:id="s"/></sheets>'
    return zip_of(
        {
            "_rels/.rels": f'<Relationships><Relationship Id="w" Type="{RELATIONSHIPS}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
            "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONSHIPS}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="s" '
            f'Type="{RELATIONSHIPS}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>',
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{data}</sheetData>"
            f"<mergeCells>{merges}</mergeCells></worksheet>",
        }
    )


def pdf_of(*contents, page="", catalog=""):
    fonts = " ".join(
        f"/{key} <</Type /Font /Subtype /Type1 /BaseFont /{name}>>" for key, name in FONTS.items()
    )
    pages = "".join(
        f"""{10 + 2 * at} 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] {page}
/Resources <</Font <<{fonts}>> >>
/Contents {11 + 2 * at} 0 R>> endobj\n{11 + 2 * at} 0 obj <<>> stream\n{content}\nendstream endobj\n"""
        for at, content in enumerate(contents)
    )
    kids = " ".join(f"{10 + 2 * at} 0 R" for at in range(len(contents)))
    return f"""%PDF-1.4\n1 0 obj <</Type /Catalog /Pages 2 0 R {catalog}>> endobj
2 0 obj <</Type /Pages /Kids [{kids}] /Count {len(contents)}>> endobj
{pages}trailer <</Root 1 0 R>>""".encode()


def printed(*lines, x=50, y=700, size=12, font="F"):
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    return f"BT /{font} {size} Tf {1.2 * size} TL {x} {y} Td {shown} ET\n"


SCANNED = pdf_of("600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")
ENCRYPTED = pdf_of(printed("Secret")).replace(
    b"/Root",
    b"/ID [<00> <00>] /Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O <%b> /U <%b>>> /Root"
    % ((b"ab" * 32,) * 2),
)
