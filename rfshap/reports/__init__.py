"""What a user takes away: tables, a workbook and an HTML report."""
