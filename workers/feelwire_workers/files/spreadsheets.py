"""Cells that a spreadsheet leaves as they are."""

_EXACT_DIGITS = 15


def text_cell(text: str) -> str:
    """With an apostrophe before what would be run as a formula, or lose digits as a number."""
    formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    number = text.isdigit() and (len(text) > _EXACT_DIGITS or (text[0] == "0" and len(text) > 1))
    return f"'{text}" if formula or number else text
