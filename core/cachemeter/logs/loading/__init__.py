"""From files to the request table: find, recognise, read, account for, and report."""
