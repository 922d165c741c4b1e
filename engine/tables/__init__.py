"""Reading a table as people save it: text with any separator, or a workbook."""
