"""The workbench: from a raw photograph to the finished sheet, in one panel."""
